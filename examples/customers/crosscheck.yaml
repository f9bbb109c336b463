# Customers in three MySQL tables, against one JSON document each in Cassandra.
# The default URLs are those of scripts/stack.

store:
  url: ${CROSSCHECK_STORE:-postgres://postgres@127.0.0.1:15432/postgres?sslmode=disable}

connections:
  crm:
    url: ${CUSTOMERS_MYSQL:-mysql://root@127.0.0.1:13306/customers}
  profiles:
    url: ${CUSTOMERS_CASSANDRA:-cassandra://127.0.0.1:19042/customers}

checks:
  customer:
    # schedule: "*/15 * * * *"    # under `serve`: what changed since the last scheduled run
    # sweep_schedule: "0 3 * * 0" # everything
    settle: 10s

    # What a customer is, whichever database holds it.
    model:
      key: {id: text}
      fields:
        first_name: text
        last_name: text
        updated: timestamp
        phones:
          type: list
          match: [kind]
          fields:
            kind: text
            number: {type: text, mask: true}
            updated: timestamp
        emails:
          type: list
          match: [kind]
          fields:
            kind: text
            address: text
            updated: timestamp

    source:
      connection: crm
      table: customer_info
      changed: last_updated
      map:
        id: customer_id # a field left out maps to the column of its own name
        updated: last_updated
        phones:
          table: phone_info
          join: {customer_id: customer_id} # this table's column: its parent's
          changed: last_updated
          map: {kind: phone_type, number: phone_number, updated: last_updated}
        emails:
          table: email_info
          join: {customer_id: customer_id}
          changed: last_updated
          map: {kind: email_type, address: email_address, updated: last_updated}

    target:
      connection: profiles
      table: customer_json
      map:
        id: customer_id
        first_name: customer_json.firstName # a path into the column's JSON text
        last_name: customer_json.lastName
        updated: customer_json.lastUpdated
        phones:
          from: customer_json.phones
          map: {kind: phoneType, number: phoneNumber, updated: lastUpdated}
        emails:
          from: customer_json.emails
          map: {kind: emailType, address: emailAddress, updated: lastUpdated}
