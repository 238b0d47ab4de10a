# From the top of the checkout: docker build -f deploy/Dockerfile -t tanksim .
FROM python:3.15 AS build
COPY . /source
RUN python -m venv /opt/tanksim && /opt/tanksim/bin/pip install --no-cache-dir '/source[postgres]'

FROM python:3.15-slim
COPY --from=build /opt/tanksim /opt/tanksim
RUN install -d -o 10001 -g 10001 /data
ENV PATH=/opt/tanksim/bin:$PATH XDG_DATA_HOME=/data TANKSIM_HOST=0.0.0.0
USER 10001:10001
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["tanksim"]
CMD ["serve"]
