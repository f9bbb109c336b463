-- The source: an order is one row of orders, with its rows of order_line and their products.

CREATE TABLE product (
  product_id INT PRIMARY KEY,
  name       VARCHAR(100) NOT NULL
) CHARACTER SET utf8mb4;

CREATE TABLE orders (
  order_id    BIGINT PRIMARY KEY,
  customer_id INT NOT NULL,
  placed_at   DATETIME(6) NOT NULL,
  status      CHAR(1) NOT NULL,
  total       DECIMAL(12, 2) NOT NULL,
  updated_at  DATETIME NOT NULL,
  INDEX (updated_at)
) CHARACTER SET utf8mb4;

CREATE TABLE order_line (
  order_id   BIGINT,
  line_no    SMALLINT,
  product_id INT NOT NULL,
  quantity   INT NOT NULL,
  unit_price DECIMAL(10, 2) NOT NULL,
  updated_at DATETIME NOT NULL,
  PRIMARY KEY (order_id, line_no),
  INDEX (updated_at)
) CHARACTER SET utf8mb4;
