# Untested: no Docker engine was at hand. docs/operating.md says how to use it.
FROM python:3.11-slim-bookworm

WORKDIR /source
COPY constraints.txt ./
# The usual build of torch brings 3 GB of CUDA.
RUN pip install --no-cache-dir --no-deps --constraint constraints.txt \
    --index-url https://download.pytorch.org/whl/cpu torch
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt . \
    && useradd --create-home peerlens \
    && install --directory --owner peerlens --mode 700 /data

USER peerlens
WORKDIR /data
ENV PEERLENS_HOME=/data HF_HOME=/data/models NUMBA_CACHE_DIR=/data/numba
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health/')"]
ENTRYPOINT ["peerlens"]
CMD ["serve", "--host=0.0.0.0", "--port=8000", "--no-practice"]
