# Part of Notion's API, described for Skeptic from the reference at developers.notion.com.
# An operation with x-skeptic-sent-as is reworded by notion_requests.py. Any other is as on the wire.
openapi: 3.1.0
info:
  title: Notion API
  version: "2025-09-03"
  description: Invalid input is answered 400 with the code `validation_error`.
servers:
  - url: https://api.notion.com/v1

# What Notion's reference owns up to, and so is no finding.
x-known:
  # reference/intro: a page may hold fewer results than its size.
  listing: &listing
    - &short {kind: limit_capped, parameter: page_size}
    - &short_default {kind: default_differs, parameter: page_size}
  # reference/search-optimizations-and-limitations: the index lags, changes during a walk, and is not complete.
  search: &search
    - *short
    - *short_default
    - {kind: pagination_unstable, parameter: start_cursor}
    - {kind: count_differs, parameter: has_more}
    - {kind: read_lags}
    - {kind: rows_hidden}
  # A write can be saved and still be answered 503.
  write: &write [{kind: error_after_commit}]

components:
  parameters:
    version: &version
      {name: Notion-Version, in: header, required: true, schema: {type: string, default: "2025-09-03"}}
    page_size: &page_size
      name: page_size
      in: query
      schema: &size
        type: integer
        default: 100
        maximum: 100
        x-skeptic-source: https://developers.notion.com/reference/intro (API 2025-09-03)
    start_cursor: &start_cursor {name: start_cursor, in: query, schema: {type: string}}
  responses:
    refused: &refusals
      "400": {description: The request is invalid.}
      "404": {description: "The object does not exist, or is not shared with the connection."}
  schemas:
    Text: &text
      type: string
      maxLength: 2000
      x-skeptic-source: &limits https://developers.notion.com/reference/request-limits (API 2025-09-03)
    Page: &page
      type: object
      required: [object, results, next_cursor, has_more]
      properties: &paging
        object: {type: string, enum: [list]}
        results: {type: array, items: {$ref: "#/components/schemas/Found"}}
        next_cursor: {type: [string, "null"]}
        has_more: {type: boolean}
    Found: &object
      type: object
      required: [object, id]
      properties: &identity
        object: {type: string}
        id: {type: string}
    DataSource: *object
    Database: *object
    User:
      <<: *object
      properties:
        <<: *identity
        type: {type: string, enum: [person, bot]}
        name: {type: [string, "null"]}
        avatar_url: {type: [string, "null"]}
    Columns:
      type: object
      properties: &columns
        title: *text
        text: *text
        equation: {type: string, maxLength: 1000, x-skeptic-source: *limits}
        link: {type: [string, "null"], maxLength: 2000, x-skeptic-source: *limits, examples: ["https://example.com"]}
        mailbox: {type: [string, "null"], maxLength: 200, x-skeptic-source: *limits, examples: [a@example.com]}
        dial: {type: [string, "null"], maxLength: 200, x-skeptic-source: *limits}
        tags: {type: array, items: {type: string}, maxItems: 100, x-skeptic-source: *limits}
        amount: {type: [number, "null"]}
        ticked: {type: boolean}
    Row:
      <<: *object
      properties:
        <<: *identity
        in_trash: {type: boolean}
        title: {type: string}
        text: {type: string}
        equation: {type: string}
        link: {type: [string, "null"]}
        mailbox: {type: [string, "null"]}
        dial: {type: [string, "null"]}
        tags: {type: array, items: {type: string}}
        amount: {type: [number, "null"]}
        ticked: {type: boolean}
    Paragraph:
      <<: *object
      properties: {<<: *identity, in_trash: {type: boolean}, text: {type: string}}
    ParagraphText: {type: object, required: [text], properties: {text: *text}}

x-replies:
  found: &found
    <<: *refusals
    "200": {description: A page of results., content: {application/json: {schema: *page}}}
  row: &row
    <<: *refusals
    "200": {description: The page., content: {application/json: {schema: {$ref: "#/components/schemas/Row"}}}}
  paragraph: &paragraph
    <<: *refusals
    "200": {description: The block., content: {application/json: {schema: {$ref: "#/components/schemas/Paragraph"}}}}
  deleted: &deleted
    "200": {description: It is now in the trash.}
    "410": {description: It was in the trash already. This stands for Notion's 400.}

paths:
  /users:
    get:
      summary: List users
      x-skeptic-known: *listing
      parameters: [*version, *page_size, *start_cursor]
      responses:
        <<: *refusals
        "200":
          description: A page of users.
          content:
            application/json:
              schema:
                <<: *page
                properties: {<<: *paging, results: {type: array, items: {$ref: "#/components/schemas/User"}}}
  /users/{user_id}:
    get:
      summary: Retrieve a user
      parameters: [*version]
      responses:
        <<: *refusals
        "200": {description: The user., content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}

  /search:
    post:
      summary: Search by title
      x-skeptic-known: *search
      parameters: [*version]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                query: {type: string, description: Text to look for in titles.}
                filter: {type: object, properties: {property: {type: string}, value: {type: string}}}
                sort: {type: object, properties: {timestamp: {type: string}, direction: {type: string}}}
                page_size: *size
                start_cursor: {type: string}
      responses: *found

  /data_sources:
    get:
      summary: List data sources
      x-skeptic-sent-as: POST /v1/search
      x-skeptic-known: *search
      parameters: [*start_cursor]
      responses:
        <<: *refusals
        "200":
          description: A page of data sources.
          content:
            application/json:
              schema:
                <<: *page
                properties: {<<: *paging, results: {type: array, items: {$ref: "#/components/schemas/DataSource"}}}
  /data_sources/{data_source_id}:
    get:
      summary: Retrieve a data source
      parameters: [*version]
      responses:
        <<: *refusals
        "200":
          description: The data source.
          content: {application/json: {schema: {$ref: "#/components/schemas/DataSource"}}}
  /data_sources/{data_source_id}/query:
    post:
      summary: Query a data source
      x-skeptic-known: *listing
      parameters: [*version]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                filter: {type: object}
                sorts: {type: array, items: {type: object}}
                page_size: *size
                start_cursor: {type: string}
      responses: *found

  /parents/{parent_page}/databases:
    get:
      summary: List the databases on a page
      x-skeptic-sent-as: GET /v1/blocks/{parent_page}/children
      parameters: [*start_cursor]
      responses:
        <<: *refusals
        "200":
          description: The databases among one page of children.
          content:
            application/json:
              schema:
                type: object
                properties:
                  results: {type: array, items: {$ref: "#/components/schemas/Database"}}
                  next_cursor: {type: [string, "null"]}
    post:
      summary: Create a database
      x-skeptic-sent-as: POST /v1/databases
      x-skeptic-known: *write
      requestBody:
        content: {application/json: {schema: {type: object, properties: {title: *text}}}}
      responses:
        <<: *refusals
        "200":
          description: The database.
          content: {application/json: {schema: {$ref: "#/components/schemas/Database"}}}
  /databases/{database_id}:
    delete:
      summary: Delete a database
      x-skeptic-sent-as: PATCH /v1/databases/{database_id}
      responses: *deleted
  /databases/{database_id}/sources:
    get:
      summary: List the data sources of a database
      x-skeptic-sent-as: GET /v1/databases/{database_id}
      responses:
        <<: *refusals
        "200":
          description: The database.
          content:
            application/json:
              schema:
                type: object
                properties: {data_sources: {type: array, items: {type: object, properties: {id: {type: string}}}}}

  /databases/{database_id}/sources/{source_id}/rows:
    get:
      summary: List the pages of a data source
      x-skeptic-sent-as: POST /v1/data_sources/{source_id}/query
      x-skeptic-known: *listing
      parameters:
        - *page_size
        - *start_cursor
        - {name: amount_min, in: query, schema: {type: number}, description: "Lowest `amount`, inclusive."}
        - {name: amount_below, in: query, schema: {type: number}, description: "Bound on `amount`, exclusive."}
        - {name: ticked, in: query, schema: {type: boolean}}
        - {name: sort, in: query, schema: {type: string, enum: [amount, -amount]}}
      responses:
        <<: *refusals
        "200":
          description: A page of results.
          content:
            application/json:
              schema:
                <<: *page
                properties: {<<: *paging, results: {type: array, items: {$ref: "#/components/schemas/Row"}}}
    post:
      summary: Create a page
      x-skeptic-sent-as: POST /v1/pages
      x-skeptic-known: *write
      requestBody: &row_body {content: {application/json: {schema: {type: object, properties: *columns}}}}
      responses: *row
  /rows/{row_id}:
    get:
      summary: Retrieve a page
      x-skeptic-sent-as: GET /v1/pages/{row_id}
      x-skeptic-known: &trashed [{kind: delete_incomplete}]
      responses: *row
    patch:
      summary: Update a page
      x-skeptic-sent-as: PATCH /v1/pages/{row_id}
      description: Fields that are omitted are left unchanged.
      x-skeptic-known: *write
      requestBody: *row_body
      responses: *row
    delete:
      summary: Delete a page
      x-skeptic-sent-as: PATCH /v1/pages/{row_id}
      responses: *deleted

  /rows/{row_id}/paragraphs:
    get:
      summary: List the blocks of a page
      x-skeptic-sent-as: GET /v1/blocks/{row_id}/children
      x-skeptic-known: *listing
      parameters: [*page_size, *start_cursor]
      responses:
        <<: *refusals
        "200":
          description: A page of blocks.
          content:
            application/json:
              schema:
                <<: *page
                properties: {<<: *paging, results: {type: array, items: {$ref: "#/components/schemas/Paragraph"}}}
    post:
      summary: Create a paragraph
      x-skeptic-sent-as: PATCH /v1/blocks/{row_id}/children
      x-skeptic-known: *write
      requestBody: &paragraph_body {content: {application/json: {schema: {$ref: "#/components/schemas/ParagraphText"}}}}
      responses: *paragraph
  /rows/{row_id}/paragraphs/batch:
    post:
      summary: Create several paragraphs
      x-skeptic-sent-as: PATCH /v1/blocks/{row_id}/children
      x-skeptic-known: *write
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [children]
              properties:
                children:
                  type: array
                  items: {$ref: "#/components/schemas/ParagraphText"}
                  maxItems: 100
                  x-skeptic-source: *limits
      responses: {<<: *refusals, "200": {description: They are appended.}}
  /paragraphs/{paragraph_id}:
    get:
      summary: Retrieve a block
      x-skeptic-sent-as: GET /v1/blocks/{paragraph_id}
      x-skeptic-known: *trashed
      responses: *paragraph
    patch:
      summary: Update a block
      x-skeptic-sent-as: PATCH /v1/blocks/{paragraph_id}
      x-skeptic-known: *write
      requestBody: {content: {application/json: {schema: {type: object, properties: {text: *text}}}}}
      responses: *paragraph
    delete:
      summary: Delete a block
      x-skeptic-sent-as: DELETE /v1/blocks/{paragraph_id}
      responses: *deleted
