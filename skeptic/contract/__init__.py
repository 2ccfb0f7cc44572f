"""From documentation to operations, resources and promises."""
