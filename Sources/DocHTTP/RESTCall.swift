import DocCore

/// One request of a write to a server.
struct RESTCall {
    enum Method: String {
        case post = "POST"
        case put = "PUT"
        case patch = "PATCH"
        case delete = "DELETE"
    }

    /// How the collection's documents are named.
    struct KeyField {
        let name: String
        let isText: Bool
    }

    let method: Method
    let collection: Request
    /// Nil for the collection's own URL.
    let key: Bytes?
    let body: Value?
    /// For finding the key that the server gives a new document.
    var keyField: KeyField?

    var url: WebAddress {
        key.map { collection.url.appending(segment: $0.percentEncoded) } ?? collection.url
    }

    /// What a dry run prints.
    var description: String {
        "\(method.rawValue) \(url.shown)" + (body.map { " " + $0.json.string } ?? "")
    }
}
