"""Language models in their roles. A model proposes; it never decides what is true."""
