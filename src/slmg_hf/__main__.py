import sys

from slmg_hf.cli import main

sys.exit(main())
