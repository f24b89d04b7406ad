"""The methods of `Autocomplete` that take several steps, as functions of its `Runtime`."""
