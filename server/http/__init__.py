"""Plain HTTP: requests and responses, the JSON API, CORS, and who may read the metrics."""
