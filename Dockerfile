FROM python:3.13-slim AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /src
COPY requirements/build.txt requirements/runtime.txt ./
RUN pip install --require-hashes --requirement build.txt \
 && python -m venv --without-pip /opt/formatter \
 && pip --python /opt/formatter/bin/python install --require-hashes --requirement runtime.txt
COPY pyproject.toml README.md ./
COPY worker worker
RUN pip wheel --no-deps --no-build-isolation --wheel-dir dist . \
 && pip --python /opt/formatter/bin/python install --no-deps dist/*.whl

FROM python:3.13-slim
COPY --from=build /opt/formatter /opt/formatter
ENV PATH=/opt/formatter/bin:$PATH \
    IBEX_CONTEXT_FORMATTER_HTTP_HOST=0.0.0.0 \
    IBEX_CONTEXT_FORMATTER_HTTP_PORT=8080
USER 10001:10001
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=10s --start-period=10s CMD ["ibex-formatter", "health"]
ENTRYPOINT ["ibex-formatter"]
CMD ["run"]
