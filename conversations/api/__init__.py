"""The REST API. It translates between HTTP and the services and selectors."""
