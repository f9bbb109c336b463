# yaml-language-server: $schema=../../docs/crosscheck.schema.json
store:
  url: ${CROSSCHECK_STORE:-}

connections:
  registry:
    url: ${EXAMPLE_POSTGRES:-postgres://postgres@127.0.0.1:15432/postgres}

checks:
  member:
    extras: false # The file holds only some of the people.
    model:
      key: {first_name: text, last_name: text, date_of_birth: date}
      fields:
        phone: {type: text, mask: true}
    source:
      file: ${MEMBERS_FILE:-members.xml}
      map:
        date_of_birth: {format: "%d/%m/%Y"}
    target:
      connection: registry
      table: person
