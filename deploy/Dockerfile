# From the repository's root: docker build -f deploy/Dockerfile -t samesay .
FROM python:3.14-slim AS build
COPY . /source
RUN python -m venv /opt/samesay \
    && /opt/samesay/bin/pip install --no-cache-dir "/source[http,postgres]"
ENV PATH=/opt/samesay/bin:$PATH
# The models go in the image, so that every replica has the same ones and none needs the network.
# The exporter pins these names to commits.
RUN samesay export sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 --out /models/embedding \
    && samesay export ibm-granite/granite-embedding-107m-multilingual --out /models/embedding-multilingual \
    && samesay export sentence-transformers/all-MiniLM-L6-v2 --out /models/embedding-en \
    && samesay export cross-encoder/mmarco-mMiniLMv2-L12-H384-v1 --out /models/bert \
    && chmod -R a+rX /models

FROM python:3.14-slim
COPY --from=build /opt/samesay /opt/samesay
COPY --from=build /models /models
RUN useradd --uid 10001 --home-dir /data samesay && install -d -o samesay -m 700 /data
USER 10001
ENV PATH=/opt/samesay/bin:$PATH \
    NUMBA_CACHE_DIR=/data/cache/numba \
    SAMESAY_DATA=/data \
    SAMESAY_MODEL_CACHE=/data/cache \
    SAMESAY_MODEL="embedding=/models/embedding embedding-multilingual=/models/embedding-multilingual embedding-en=/models/embedding-en bert=/models/bert" \
    SAMESAY_LISTEN=0.0.0.0:50051 \
    SAMESAY_LOG_FORMAT=json
VOLUME /data
EXPOSE 50051
ENTRYPOINT ["samesay"]
CMD ["serve"]
