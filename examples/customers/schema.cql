-- The target: a customer is one JSON document, such as
--   {"customerId": "C000000123", "firstName": "Zoë", "lastName": null, "lastUpdated": "2026-01-31 09:30:00",
--    "phones": [{"phoneType": "HOME", "phoneNumber": "+155500001230", "lastUpdated": "2026-01-31 09:30:00"}],
--    "emails": [{"emailType": "WORK", "emailAddress": "user123.0@example.com", "lastUpdated": null}]}

CREATE TABLE customer_json (
  customer_id   text PRIMARY KEY,
  customer_json text
);
