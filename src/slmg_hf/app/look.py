"""The demo's colours, type and script. Nothing is fetched from another site."""

from importlib.resources import files

import gradio as gr

CSS = (files(__package__) / "style.css").read_text("utf-8")
HEAD = f"<script>{(files(__package__) / 'karaoke.js').read_text('utf-8')}</script>"
THEME = gr.themes.Base(
    primary_hue="orange",
    neutral_hue="stone",
    radius_size="lg",
    font=["system-ui", "sans-serif"],
    font_mono=["ui-monospace", "monospace"],
).set(
    body_background_fill="#faf7f2",
    body_text_color_subdued="*neutral_600",
    color_accent="*primary_700",
    block_title_text_color="*body_text_color",
    block_title_text_color_dark="*body_text_color",
    block_title_text_weight="600",
    input_placeholder_color="*neutral_500",
    input_placeholder_color_dark="*neutral_400",
    button_primary_background_fill="*primary_700",
    button_primary_background_fill_hover="*primary_800",
    button_primary_background_fill_dark="*primary_700",
    button_primary_background_fill_hover_dark="*primary_800",
    button_secondary_background_fill_dark="*neutral_800",
)
