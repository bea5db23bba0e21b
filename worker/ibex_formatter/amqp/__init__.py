"""The AMQP code that the worker, the client and the dlq commands share."""
