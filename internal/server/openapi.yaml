openapi: 3.0.3
info:
  title: crosscheck
  version: "1"
  description: |
    Starts runs that compare two databases, and reads what they found. Times are in UTC.
    An unknown, repeated or empty parameter is refused. Replies may gain members.
security:
  - token: []
  - {}

paths:
  /api/checks:
    get:
      operationId: listChecks
      summary: Every check in the config, and how it stands.
      responses:
        "200":
          description: The checks, in the config's order.
          content:
            application/json:
              schema:
                type: object
                required: [checks]
                properties:
                  checks: {type: array, items: {$ref: "#/components/schemas/Check"}}
        default: {$ref: "#/components/responses/Problem"}

  /api/checks/{check}:
    parameters: [{$ref: "#/components/parameters/check"}]
    get:
      operationId: getCheck
      summary: One check, and how it stands.
      responses:
        "200":
          description: The check.
          content: {application/json: {schema: {$ref: "#/components/schemas/Check"}}}
        default: {$ref: "#/components/responses/Problem"}

  /api/checks/{check}/runs:
    parameters: [{$ref: "#/components/parameters/check"}]
    post:
      operationId: startRun
      summary: Start a run, or join or resume the last one for the same request.
      description: With no window, keys or sample, the run is a sweep. Each parameter may be in the query or in the body.
      parameters:
        - {$ref: "#/components/parameters/from"}
        - {$ref: "#/components/parameters/to"}
        - {name: keys, in: query, description: "Check these keys; repeat the parameter for each.", schema: {type: array, items: {type: string}}}
        - {name: key, in: query, description: The same as keys., schema: {type: array, items: {type: string}}}
        - {name: sample, in: query, description: Check this many random ids., schema: {type: integer, minimum: 1, maximum: 10000000}}
        - {name: settle, in: query, description: Overrides the check's settle time., schema: {type: string, example: 10s}}
        - {$ref: "#/components/parameters/wait"}
      requestBody:
        description: At most 4 MiB.
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                from: {type: string, nullable: true, example: -2h}
                to: {type: string, nullable: true}
                keys:
                  type: array
                  description: Each a string, a number, or an array for a composite key. An empty list selects nothing.
                  items: {}
                key: {type: string}
                sample: {type: integer, minimum: 1, maximum: 10000000}
                settle: {type: string}
                wait: {type: boolean}
      responses:
        "200": {$ref: "#/components/responses/Ended"}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}

  /api/checks/{check}/discrepancies:
    parameters: [{$ref: "#/components/parameters/check"}]
    get:
      operationId: listDiscrepancies
      summary: Discrepancies, the oldest first; by key if the filter names a key.
      parameters:
        - {name: kind, in: query, schema: {$ref: "#/components/schemas/Kind"}}
        - {name: field, in: query, description: "A field, and those below it.", schema: {type: string}}
        - {name: key, in: query, description: "One entity's, spelled as for a run.", schema: {type: string}}
        - {name: key_prefix, in: query, schema: {type: string}}
        - {name: run, in: query, description: "What this run opened, or was the last to see.", schema: {type: integer, format: int64, minimum: 1}}
        - {name: state, in: query, schema: {type: string, enum: [open, resolved, all], default: open}}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [discrepancies]
                properties:
                  discrepancies: {type: array, items: {$ref: "#/components/schemas/Discrepancy"}}
                  next_cursor: {$ref: "#/components/schemas/Cursor"}
        default: {$ref: "#/components/responses/Problem"}

  /api/checks/{check}/counts:
    parameters: [{$ref: "#/components/parameters/check"}]
    get:
      operationId: listCounts
      summary: Open discrepancies by kind and field, the most first.
      responses:
        "200":
          description: The counts.
          content:
            application/json:
              schema:
                type: object
                required: [counts]
                properties:
                  counts:
                    type: array
                    items:
                      type: object
                      required: [check, kind, field, open, oldest_open_at, newest_open_at]
                      properties:
                        check: {type: string}
                        kind: {$ref: "#/components/schemas/Kind"}
                        field: {type: string}
                        open: {$ref: "#/components/schemas/Count"}
                        oldest_open_at: {$ref: "#/components/schemas/Time"}
                        newest_open_at: {$ref: "#/components/schemas/Time"}
        default: {$ref: "#/components/responses/Problem"}

  /api/checks/{check}/recurring:
    parameters: [{$ref: "#/components/parameters/check"}]
    get:
      operationId: listRecurring
      summary: The entities that most often differed again after they were resolved.
      parameters: [{$ref: "#/components/parameters/limit"}]
      responses:
        "200":
          description: The entities.
          content:
            application/json:
              schema:
                type: object
                required: [entities]
                properties:
                  entities:
                    type: array
                    items:
                      type: object
                      required: [check, entity_key, returns, last_returned_at, open, fields]
                      properties:
                        check: {type: string}
                        entity_key: {type: string}
                        returns: {$ref: "#/components/schemas/Count"}
                        last_returned_at: {$ref: "#/components/schemas/Time"}
                        open: {type: boolean}
                        fields: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Problem"}

  /api/checks/{check}/drift:
    parameters: [{$ref: "#/components/parameters/check"}]
    get:
      operationId: getDrift
      summary: Entities checked, and discrepancies opened and resolved, in each period.
      description: Without from, it covers an hour of minutes, a day of hours, 30 days, 26 weeks, a year of months or 5 years.
      parameters:
        - {name: resolution, in: query, schema: {$ref: "#/components/schemas/Resolution"}}
        - {$ref: "#/components/parameters/from"}
        - {$ref: "#/components/parameters/to"}
      responses:
        "200":
          description: Every period that overlaps the time, up to 100,000.
          content:
            application/json:
              schema:
                type: object
                required: [resolution, periods]
                properties:
                  resolution: {$ref: "#/components/schemas/Resolution"}
                  periods:
                    type: array
                    items:
                      type: object
                      required: [period, checked, opened, resolved]
                      properties:
                        period: {$ref: "#/components/schemas/Time"}
                        checked: {$ref: "#/components/schemas/Count"}
                        opened: {$ref: "#/components/schemas/Count"}
                        resolved: {$ref: "#/components/schemas/Count"}
        default: {$ref: "#/components/responses/Problem"}

  /api/checks/{check}/entity:
    parameters: [{$ref: "#/components/parameters/check"}]
    get:
      operationId: getEntity
      summary: Read one entity from both databases now. Nothing is settled or stored.
      parameters:
        - {name: key, in: query, required: true, description: A composite key is a JSON array., schema: {type: string}}
      responses:
        "200":
          description: Both sides, with masked values hidden.
          content: {application/json: {schema: {$ref: "#/components/schemas/Entity"}}}
        default: {$ref: "#/components/responses/Problem"}

  /api/runs:
    get:
      operationId: listRuns
      summary: Runs, the newest first.
      parameters:
        - {name: check, in: query, schema: {type: string}}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [runs]
                properties:
                  runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
                  next_cursor: {$ref: "#/components/schemas/Cursor"}
        default: {$ref: "#/components/responses/Problem"}

  /api/runs/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getRun
      summary: One run, with its steps, progress and ETA.
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Problem"}

  /api/runs/{id}/cancel:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: cancelRun
      summary: Stop a run, wherever it is running. 409 if it has completed or failed.
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Problem"}

  /api/runs/{id}/resume:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: resumeRun
      summary: Set a failed or cancelled run going again, or join a running one. 409 if it has completed; 403 if it is a repair.
      parameters: [{$ref: "#/components/parameters/wait"}]
      responses:
        "200": {$ref: "#/components/responses/Ended"}
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Problem"}

  /api/openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: This document.
      responses:
        "200":
          description: The document.
          content: {application/yaml: {schema: {type: object, additionalProperties: true}}}
        default: {$ref: "#/components/responses/Problem"}

  /metrics:
    get:
      operationId: getMetrics
      summary: Prometheus metrics.
      responses:
        "200":
          description: The metrics.
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Problem"}

  /healthz:
    get:
      operationId: getHealth
      summary: The process answers.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Health"}

  /readyz:
    get:
      operationId: getReadiness
      summary: The store answers too. The checked databases need not.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Health"}
        "503": {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "The server's CROSSCHECK_TOKEN, if it has one."}

  parameters:
    check: {name: check, in: path, required: true, schema: {type: string}}
    id: {name: id, in: path, required: true, schema: {type: integer, format: int64}}
    from: {name: from, in: query, description: "Inclusive: 2026-01-31T10:00:00Z, 2026-01-31, -2h.", schema: {type: string}}
    to: {name: to, in: query, description: Exclusive., schema: {type: string}}
    wait: {name: wait, in: query, description: Answer when the run has ended., schema: {type: boolean, default: false}}
    cursor: {name: cursor, in: query, description: The last page's next_cursor., schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}

  headers:
    Location: {description: The run's path., required: true, schema: {type: string}}

  responses:
    Run:
      description: The run.
      content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
    Started:
      description: The run has started.
      headers: {Location: {$ref: "#/components/headers/Location"}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
    Ended:
      description: The run has ended; its status says how.
      headers: {Location: {$ref: "#/components/headers/Location"}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
    Health:
      description: All is well.
      content:
        application/json:
          schema: {type: object, required: [status], properties: {status: {type: string, enum: [ok]}}}
    Problem:
      description: |
        An RFC 9457 problem. 400 bad input; 401 no or wrong token; 403 another site's page, or a foreign Host;
        404 no such check, run or route; 405 wrong method; 409 the run has ended; 413 body too large; 422 the config
        does not fit the live schemas; 429 too many runs; 502 a database refuses crosscheck; 503 a database is down.
      content:
        application/problem+json:
          schema:
            type: object
            required: [type, title, status, detail]
            properties:
              type: {type: string}
              title: {type: string}
              status: {type: integer}
              detail: {type: string}

  schemas:
    Count: {type: integer, format: int64, minimum: 0}
    Time: {type: string, format: date-time}
    MaybeTime: {type: string, format: date-time, nullable: true}
    Cursor: {type: string, description: Left out on the last page.}
    Kind: {type: string, enum: [different, missing, extra, invalid]}
    Status: {type: string, enum: [running, completed, failed, cancelled]}
    Mode: {type: string, enum: [sweep, window, keys, sample, repair]}
    Resolution: {type: string, enum: [minute, hour, day, week, month, year], default: hour}

    Run:
      type: object
      required: [id, check, status, from, to, resumed, counts, mode, started_by, started_at, finished_at, opened, resolved, unread_ranges, workers, steps, usage]
      properties:
        id: {type: integer, format: int64}
        check: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        from: {$ref: "#/components/schemas/MaybeTime"}
        to: {$ref: "#/components/schemas/MaybeTime"}
        resumed: {type: boolean, description: This call joined or resumed a run instead of creating one.}
        counts:
          type: object
          description: Entities. Once the run has completed, the others add up to selected.
          required: [selected, match, absent, different, missing, extra, invalid, in_flight, unread]
          properties:
            selected: {$ref: "#/components/schemas/Count"}
            match: {$ref: "#/components/schemas/Count"}
            absent: {$ref: "#/components/schemas/Count"}
            different: {$ref: "#/components/schemas/Count"}
            missing: {$ref: "#/components/schemas/Count"}
            extra: {$ref: "#/components/schemas/Count"}
            invalid: {$ref: "#/components/schemas/Count"}
            in_flight: {$ref: "#/components/schemas/Count"}
            unread: {$ref: "#/components/schemas/Count"}
        mode: {$ref: "#/components/schemas/Mode"}
        started_by: {type: string, example: rest}
        started_at: {$ref: "#/components/schemas/Time"}
        finished_at: {$ref: "#/components/schemas/MaybeTime"}
        error: {type: string}
        note: {type: string}
        opened: {$ref: "#/components/schemas/Count"}
        resolved: {$ref: "#/components/schemas/Count"}
        unread_ranges: {$ref: "#/components/schemas/Count"}
        workers: {$ref: "#/components/schemas/Count"}
        steps:
          type: array
          items:
            type: object
            required: [name, started_at, finished_at, seconds, chunks, chunks_done, ids]
            properties:
              name: {type: string, enum: [select, compare]}
              started_at: {$ref: "#/components/schemas/Time"}
              finished_at: {$ref: "#/components/schemas/MaybeTime"}
              seconds: {type: number}
              chunks: {$ref: "#/components/schemas/Count"}
              chunks_done: {$ref: "#/components/schemas/Count"}
              ids: {$ref: "#/components/schemas/Count"}
        progress:
          type: object
          description: The current step's, while the run is running. Its total is an estimate, and 0 while there is none.
          required: [step, done, total, ids_per_second, eta_seconds]
          properties:
            step: {type: string, enum: [select, compare]}
            done: {$ref: "#/components/schemas/Count"}
            total: {$ref: "#/components/schemas/Count"}
            ids_per_second: {type: number}
            eta_seconds: {type: number, nullable: true}
        estimate:
          type: object
          description: A sample's drift rate, with its 95% interval.
          required: [drift_rate, low, high]
          properties:
            drift_rate: {type: number}
            low: {type: number}
            high: {type: number}
        repair:
          type: object
          description: Only on a repair, which the command line starts.
          required: [apply, delete]
          properties:
            apply: {type: boolean}
            delete: {type: boolean}
            inserts: {$ref: "#/components/schemas/Count"}
            updates: {$ref: "#/components/schemas/Count"}
            replaces: {$ref: "#/components/schemas/Count"}
            deletes: {$ref: "#/components/schemas/Count"}
            planned: {$ref: "#/components/schemas/Count"}
            repaired: {$ref: "#/components/schemas/Count"}
            overtaken: {$ref: "#/components/schemas/Count"}
            not_repaired: {$ref: "#/components/schemas/Count"}
            refused: {$ref: "#/components/schemas/Count"}
        usage:
          type: object
          required: [cpu_seconds, peak_memory_bytes, source_queries, source_rows, target_queries, target_rows]
          properties:
            cpu_seconds: {type: number}
            peak_memory_bytes: {$ref: "#/components/schemas/Count"}
            source_queries: {$ref: "#/components/schemas/Count"}
            source_rows: {$ref: "#/components/schemas/Count"}
            target_queries: {$ref: "#/components/schemas/Count"}
            target_rows: {$ref: "#/components/schemas/Count"}

    Check:
      type: object
      required: [check, open, open_entities, by_kind, oldest_open_at, in_flight, unread, checked_through, last_run, last_sweep, source, target, fields, windowed, zone, schedule, sweep_schedule]
      properties:
        check: {type: string}
        open: {$ref: "#/components/schemas/Count"}
        open_entities: {$ref: "#/components/schemas/Count"}
        by_kind:
          type: object
          required: [different, missing, extra, invalid]
          properties:
            different: {$ref: "#/components/schemas/Count"}
            missing: {$ref: "#/components/schemas/Count"}
            extra: {$ref: "#/components/schemas/Count"}
            invalid: {$ref: "#/components/schemas/Count"}
        oldest_open_at: {$ref: "#/components/schemas/MaybeTime"}
        in_flight: {$ref: "#/components/schemas/Count"}
        unread: {$ref: "#/components/schemas/Count"}
        checked_through: {$ref: "#/components/schemas/MaybeTime"}
        last_run: {$ref: "#/components/schemas/RunBrief"}
        last_sweep: {$ref: "#/components/schemas/RunBrief"}
        source: {$ref: "#/components/schemas/Side"}
        target: {$ref: "#/components/schemas/Side"}
        fields: {type: array, items: {type: string}}
        windowed: {type: boolean, description: Whether the check takes from and to.}
        zone: {type: string, description: The zone of a bound that names none.}
        schedule: {$ref: "#/components/schemas/Schedule"}
        sweep_schedule: {$ref: "#/components/schemas/Schedule"}

    RunBrief:
      type: object
      nullable: true
      required: [id, mode, status, started_at, finished_at, selected, drifted]
      properties:
        id: {type: integer, format: int64}
        mode: {$ref: "#/components/schemas/Mode"}
        status: {$ref: "#/components/schemas/Status"}
        started_at: {$ref: "#/components/schemas/Time"}
        finished_at: {$ref: "#/components/schemas/MaybeTime"}
        selected: {$ref: "#/components/schemas/Count"}
        drifted: {$ref: "#/components/schemas/Count"}
        error: {type: string}

    Side:
      type: object
      required: [connection, driver, table]
      properties:
        connection: {type: string}
        driver: {type: string, example: mysql}
        table: {type: string}

    Schedule:
      type: object
      nullable: true
      required: [spec, next]
      properties:
        spec: {type: string}
        next: {$ref: "#/components/schemas/Time"}

    Discrepancy:
      type: object
      required: [id, check_name, entity_key, kind, field, path, source_value, target_value, detail, first_seen_at, last_seen_at, resolved_at, resolution, first_run_id, last_run_id]
      properties:
        id: {type: integer, format: int64}
        check_name: {type: string}
        entity_key: {type: string}
        kind: {$ref: "#/components/schemas/Kind"}
        field: {type: string, example: phones.number}
        path: {type: string, example: "phones[kind=HOME].number"}
        source_value: {type: string, nullable: true}
        target_value: {type: string, nullable: true}
        detail: {type: string}
        first_seen_at: {$ref: "#/components/schemas/Time"}
        last_seen_at: {$ref: "#/components/schemas/Time"}
        resolved_at: {$ref: "#/components/schemas/MaybeTime"}
        resolution: {type: string, nullable: true, enum: [equal, repaired, superseded, remapped, null]}
        first_run_id: {type: integer, format: int64}
        last_run_id: {type: integer, format: int64}

    Entity:
      type: object
      required: [check, key, outcome, source, target, fields, differences, hides]
      properties:
        check: {type: string}
        key: {type: string}
        outcome: {type: string, enum: [match, absent, different, missing, extra, invalid, unread, outside]}
        source: {type: array, items: {$ref: "#/components/schemas/Record"}}
        target: {type: array, items: {$ref: "#/components/schemas/Record"}}
        fields:
          type: array
          description: Each mapped scalar, with text in quotes.
          items:
            type: object
            required: [path, source, target, differs]
            properties:
              path: {type: string}
              source: {type: string, nullable: true}
              target: {type: string, nullable: true}
              differs: {type: boolean}
        differences:
          type: array
          items:
            type: object
            required: [kind, field, path, source_value, target_value]
            properties:
              kind: {$ref: "#/components/schemas/Kind"}
              field: {type: string}
              path: {type: string}
              source_value: {type: string, nullable: true}
              target_value: {type: string, nullable: true}
              detail: {type: string}
        hides: {type: boolean, description: "The model has masks, so what no unmasked field maps is hidden too."}

    Record:
      type: object
      required: [table, place, misplaced, state, read, mapped]
      properties:
        table: {type: string}
        place: {type: string}
        misplaced: {type: boolean, description: The row is not where the target's `locate` puts it.}
        state: {type: string, enum: [present, deleted, outside]}
        read: {description: As it is stored., nullable: true}
        mapped: {description: In the model's terms., nullable: true}
