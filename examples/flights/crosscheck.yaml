# yaml-language-server: $schema=../../docs/crosscheck.schema.json
store:
  url: ${CROSSCHECK_STORE:-}

connections:
  airport:
    url: ${EXAMPLE_POSTGRES:-postgres://postgres@127.0.0.1:15432/postgres}

checks:
  flight:
    model:
      key: {day: date, number: text}
      fields:
        updated: timestamp
        status: text
        departure: timestamp
        passengers: int
        gates: {type: list, of: text, ordered: true}
        terminals: {type: list, of: text, ordered: true}
    source:
      connection: airport
      table: flight_update
      fold:
        by: updated
        history: [gates, terminals] # Every other field takes its latest value.
      map:
        day: {format: "%d/%m/%y"}
        updated: {format: "%d/%m/%y %H:%M"}
        departure: {format: "%d/%m/%y %H:%M"}
        gates: gate
        terminals: terminal
    target:
      connection: airport
      table: flight
