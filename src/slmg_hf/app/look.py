"""The demo's colours, type and script. Nothing is fetched from another site."""

from importlib.resources import files

import gradio as gr

_STYLE, _SCRIPT = ((files(__package__) / name).read_text("utf-8") for name in ("style.css", "karaoke.js"))
HEAD = f"<style>{_STYLE}</style><script>{_SCRIPT}</script>"  # Gradio's `css` would drop the container query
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
    checkbox_border_radius="3px",
    checkbox_border_color="*neutral_500",
    checkbox_border_color_dark="*neutral_400",
    input_placeholder_color="*neutral_500",
    input_placeholder_color_dark="*neutral_400",
    button_primary_background_fill="*primary_700",
    button_primary_background_fill_hover="*primary_800",
    button_primary_background_fill_dark="*primary_700",
    button_primary_background_fill_hover_dark="*primary_800",
    button_secondary_background_fill_dark="*neutral_800",
)
