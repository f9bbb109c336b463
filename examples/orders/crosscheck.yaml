# Orders, their lines and a product lookup in MySQL, against one Cassandra row each.
# The default URLs are those of scripts/stack. `go run ./examples/orders/load` fills both sides.

store:
  url: ${CROSSCHECK_STORE:-postgres://postgres@127.0.0.1:15432/postgres?sslmode=disable}

connections:
  shop:
    url: ${ORDERS_MYSQL:-mysql://root@127.0.0.1:13306/orders}
  history:
    url: ${ORDERS_CASSANDRA:-cassandra://127.0.0.1:19042/orders}

checks:
  order:
    model:
      key: {id: int}
      fields:
        customer: int
        placed: timestamp # microseconds in MySQL, milliseconds in Cassandra
        status: text
        total: decimal
        lines:
          type: list
          match: [number]
          fields: {number: int, product: text, quantity: int, price: decimal}

    source:
      connection: shop
      table: orders
      changed: updated_at
      map:
        id: order_id
        customer: customer_id
        placed: placed_at
        status: {values: {N: new, P: paid, S: shipped}}
        lines:
          table: order_line
          join: order_id
          changed: updated_at
          map:
            number: line_no
            product: {table: product, join: product_id, from: name} # a lookup
            price: unit_price

    target:
      connection: history
      table: orders_by_customer
      locate: # the rest of the primary key, from the order's fields
        customer_id: customer
        month: {from: placed, format: "%Y-%m"}
      map:
        id: order_id
        customer: customer_id
        placed: placed_at
        total: {from: total_cents, scale: 2}
        lines:
          map:
            number: line_no
            product: product_name
            price: {from: unit_cents, scale: 2}
