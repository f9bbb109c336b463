-- The source: a customer is one row of customer_info, with its rows of phone_info and email_info.

CREATE TABLE customer_info (
  customer_id  VARCHAR(10) PRIMARY KEY,
  first_name   VARCHAR(100),
  last_name    VARCHAR(100),
  last_updated DATETIME
) CHARACTER SET utf8mb4;

CREATE TABLE phone_info (
  customer_id  VARCHAR(10),
  phone_type   VARCHAR(100),
  phone_number VARCHAR(100),
  last_updated DATETIME,
  PRIMARY KEY (customer_id, phone_type, phone_number)
) CHARACTER SET utf8mb4;

CREATE TABLE email_info (
  customer_id   VARCHAR(10),
  email_type    VARCHAR(100),
  email_address VARCHAR(100),
  last_updated  DATETIME,
  PRIMARY KEY (customer_id, email_type, email_address)
) CHARACTER SET utf8mb4;

-- Indexes. They let a window read only the rows that changed in it.

CREATE INDEX last_updated ON customer_info (last_updated);
CREATE INDEX last_updated ON phone_info (last_updated);
CREATE INDEX last_updated ON email_info (last_updated);
