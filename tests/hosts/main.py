"""Runs the scenarios of all files. scenarios.py has the usage."""

import sys

import plugins  # Importing it registers its scenarios.
import scenarios

sys.exit(scenarios.main(*sys.argv[1:]))
