/// One request of a write to a server.
struct RESTCall {
    let method: String
    /// Nil for the collection's own URL.
    let key: Bytes?
    let body: Value?

    func url(for request: Request) throws -> WebAddress {
        key.map { request.url.appending(segment: $0.percentEncoded) } ?? request.url
    }

    /// What a dry run prints.
    func description(for request: Request) throws -> String {
        "\(method) \(try url(for: request).shown)" + (body.map { " " + $0.json.string } ?? "")
    }
}
