"""A Postman collection, turned into an OpenAPI description that holds none of its credentials or scripts."""
