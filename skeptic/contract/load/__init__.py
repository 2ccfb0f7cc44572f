"""From a file, a URL or a list of tools to a Contract."""
