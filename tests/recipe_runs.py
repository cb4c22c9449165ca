"""Following a recipe as `slmg train` does, for tests that need its progress or its error."""

from slmg_hf.research.recipes import ALL_RECIPES
from slmg_hf.training.recipes import prepare
from slmg_hf.training.running import run_job


def train(*request, **options):
    return run_job(prepare(*request, **options, recipes=ALL_RECIPES))
