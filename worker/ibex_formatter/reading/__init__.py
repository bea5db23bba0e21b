"""From a request as JSON to the core's plain types, whichever form its items take."""
