# yaml-language-server: $schema=../../docs/crosscheck.schema.json
store:
  url: ${CROSSCHECK_STORE:-}

connections:
  api:
    url: ${FILMS_API:-http://127.0.0.1:18090}
    headers:
      Authorization: Bearer ${FILMS_TOKEN:-example}
  catalogue:
    url: ${EXAMPLE_POSTGRES:-postgres://postgres@127.0.0.1:15432/postgres}

checks:
  film:
    model:
      key: {id: int}
      fields:
        title: text
        released: date
        budget: {type: int, mask: true}
        genres: {type: list, of: text}
        cast: {type: list, ordered: true, fields: {name: text, role: text}}
    source:
      connection: api
      path: films
      records: results
      paging: {page: page, total: total_results}
      lookups:
        genres: {path: "genres/{}", id: genre_ids, from: name}
        cast: {path: "films/{}/credits", id: id, from: cast}
      map:
        released: release_date
    target:
      connection: catalogue
      table: film
      map:
        cast: credits
