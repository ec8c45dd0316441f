FROM python:3.11-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 zoe \
    && install --directory --owner zoe /home/zoe/.cache
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[voice,mcp]'
WORKDIR /home/zoe
USER zoe
ENTRYPOINT ["zoe"]
