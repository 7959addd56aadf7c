# From the repository's root: docker build -f services/web/Dockerfile -t greekholdem-web .

FROM python:3.13-slim-trixie AS build
RUN python -m venv /opt/greekholdem
WORKDIR /source
COPY deploy/requirements.txt deploy/
RUN /opt/greekholdem/bin/pip install --no-cache-dir --no-deps -r deploy/requirements.txt
COPY pyproject.toml README.md ./
COPY src src
COPY services services
RUN /opt/greekholdem/bin/pip install --no-cache-dir --no-deps . && /opt/greekholdem/bin/pip check

FROM python:3.13-slim-trixie
COPY --from=build /opt/greekholdem /opt/greekholdem
ENV PATH=/opt/greekholdem/bin:$PATH PYTHONUNBUFFERED=1
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin greekholdem
USER 10001
ENTRYPOINT ["greekholdem"]
CMD ["serve", "web"]
