from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
ROOT = TESTS.parent
FIXTURES = TESTS / "fixtures"
FLUID_SCRIPTS = TESTS / "fluid" / "scripts"
