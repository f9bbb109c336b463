-- The target: an order is one row, in the partition of its customer and month. Money is in cents.

CREATE TYPE order_line (
  line_no      smallint,
  product_name text,
  quantity     int,
  unit_cents   bigint
);

CREATE TABLE orders_by_customer (
  customer_id int,
  month       text,
  order_id    bigint,
  placed_at   timestamp,
  status      text,
  total_cents bigint,
  lines       list<frozen<order_line>>,
  PRIMARY KEY ((customer_id, month), order_id)
);
