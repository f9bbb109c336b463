FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /crosscheck ./cmd/crosscheck

# Alpine, for the wget that a health check needs.
FROM alpine:3.22
RUN apk add --no-cache ca-certificates tzdata
COPY --from=build /crosscheck /usr/local/bin/crosscheck
USER nobody
# Mount the config as /etc/crosscheck/crosscheck.yaml. It must have a store: the image holds no Postgres.
WORKDIR /etc/crosscheck
EXPOSE 8080
ENTRYPOINT ["crosscheck"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
