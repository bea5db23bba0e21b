name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: Python ${{ matrix.python }}, ${{ matrix.pins }} pins, RabbitMQ ${{ matrix.rabbitmq }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.11", pins: dev, rabbitmq: "4.2" }
          - { python: "3.14", pins: dev, rabbitmq: "4.2" }
          - { python: "3.11", pins: lowest, rabbitmq: "4.2" }
          - { python: "3.11", pins: dev, rabbitmq: "3.13" }
          - { python: "3.11", pins: dev, rabbitmq: "4.3" }
          - { python: "3.11", pins: dev, rabbitmq: "4" } # the newest image
    env:
      PINS: ${{ matrix.pins }}
      RABBITMQ_IMAGE: rabbitmq:${{ matrix.rabbitmq }}-management
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: bash .ci/run
