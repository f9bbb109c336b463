# Nearly every key, in the lenient spellings.
x-secret: &secret {type: String, mask: yes}

store: {url: "postgresql://localhost/state", user: checker, password: 007, tls: off, retention: 2w}
webhook: http://localhost:8080/hook

connections:
  shop: &shop
    url: jdbc:MariaDB://reader@localhost/shop
    max_connections: 4
    max_rows_per_second: 10_000
  replica:
    <<: *shop
    max_connections: 2
  ring:
    url: scylla://127.0.0.1:9142/shop
    hosts: [127.0.0.2, "127.0.0.3:9042"]
    local_dc: eu
    consistency: local_one
    tls: {server_name: ring.internal}

checks:
  order:
    schedule: "@every 30s"
    sweep_schedule: 0 3 * * 7
    timezone: Europe/Berlin
    settle: 0
    lag: 1m
    overlap: 1h
    extras: no
    model:
      key: {shop: Integer, id: {type: uuid}}
      fields:
        placed: {type: datetime, tolerance: 2s}
        total: {type: decimal, tolerance: 1e-2}
        paid: boolean
        note: *secret
        photo: blob
        tags: {type: list, of: text, ignore_case: true, trim: true}
        buyer: {mask: true, fields: {name: text, cards: {type: list, of: text}}}
        attributes: {type: map, of: text}
        lines: {type: list, ordered: true, fields: {product: text, quantity: int}}
        parcels: {type: list, match: code, of: {fields: {code: text}}}
    source:
      connection: shop
      table: orders
      changed: {from: touched, format: EPOCH_MS}
      where: deleted = 0
      zone: +03:00
      scope: {shop: [007, 8], region: no}
      map:
        total: {sql: net + tax}
        paid: {from: state, values: {Y: yes, N: no, "?": null}}
        tags: {split: ", "}
        buyer: {table: customers, join: {id: customer_id}}
        attributes: {table: order_attributes, join: [shop, id], key: name, from: value}
        lines:
          table: order_lines
          join: {order_id: id}
          where: quantity > 0
          changed: touched
          order_by: position DESC, id
          map:
            product: {table: products, join: sku, from: name}
    target:
      connection: ring
      table: orders_by_month
      locate: {month: {from: placed, format: "%Y-%m"}, store: shop}
      ttl: {after: 90d, since: placed}
      map:
        id: {from: ref, template: "order:{}"}
        total: {from: doc.cents, scale: 2}
        photo: {from: "doc.photos[0]", format: base64}
