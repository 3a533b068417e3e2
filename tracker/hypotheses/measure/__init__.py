"""From a closed window to a verdict, with its gates and caveats."""
