/// One request of a write to a server.
struct RESTCall {
    let method: String
    /// Nil for the collection's own URL.
    let key: Bytes?
    let body: Value?

    /// What it takes to make the server's documents what the edits make the table's.
    static func calls(for edits: Edits, in table: Table, key: LookupKey?) throws -> [RESTCall] {
        func name(of row: Row) throws -> Bytes? {
            guard !table.isSingle else { return nil }
            // These would name the collection, or what is above it.
            guard let name = key?.value(of: row)?.spelling, !["", ".", ".."].contains(name.string) else {
                throw Diagnostic("\(row.description() ?? "a document") has no key by which the server could find it")
            }
            return name.kept()
        }
        var calls = edits.inserted.map { RESTCall(method: "POST", key: nil, body: Value(token: $0.text)) }
        for update in edits.updated {
            guard let row = try table.row(at: update.place), let text = try table.text(at: update.place) else {
                continue
            }
            let new = Value(token: text.applying([update.splice]))
            guard let before = row.value.members, let after = new.members, before.allSatisfy({ after[$0.name] != nil })
            else {
                calls.append(RESTCall(method: "PUT", key: try name(of: row), body: new))
                continue
            }
            let changed = after.filter { member in
                before[member.name].map { !Equality.exact.holds($0, member.value) } ?? true
            }
            calls.append(RESTCall(method: "PATCH", key: try name(of: row), body: .object(Members(changed))))
        }
        return try calls
            + edits.deleted.compactMap(table.row).map { RESTCall(method: "DELETE", key: try name(of: $0), body: nil) }
    }

    func url(for request: Request) throws -> WebAddress {
        key.map { request.url.appending(segment: $0.percentEncoded) } ?? request.url
    }

    /// What a dry run prints.
    func description(for request: Request) throws -> String {
        "\(method) \(try url(for: request).shown)" + (body.map { " " + $0.json.string } ?? "")
    }
}
