extension RESTCall {
    /// What it takes to make the server's documents what the edits make the table's.
    static func calls(for edits: Edits, in table: Table, at collection: Request, key: LookupKey?) throws -> [RESTCall] {
        func name(of row: Row) throws -> Bytes? {
            guard !table.isSingle else { return nil }
            // These would name the collection, or what is above it.
            guard let name = key?.value(of: row)?.unwrapped.spelling, !["", ".", ".."].contains(name.string) else {
                throw Diagnostic("\(row.description() ?? "a document") has no key by which the server could find it")
            }
            return name.kept()
        }
        func change(_ row: Row, to new: Value) throws -> RESTCall {
            guard let before = row.value.members, let after = new.members, before.allSatisfy({ after[$0.name] != nil })
            else {
                return RESTCall(method: .put, collection: collection, key: try name(of: row), body: new)
            }
            let changed = after.filter { member in
                before[member.name].map { !Equality.exact.holds($0, member.value) } ?? true
            }
            return RESTCall(
                method: .patch, collection: collection, key: try name(of: row), body: .object(Members(changed)))
        }
        var deleted: [Row?] = try edits.deleted.map(table.row)
        var positions = HashBuckets()
        for (position, row) in deleted.enumerated() {
            if let row, let value = key?.value(of: row) { positions.add(position, under: Hashing.hash(value)) }
        }
        var keyField: KeyField?
        if let key, key.member.count == 1, !edits.inserted.isEmpty {
            try table.scan { row in
                keyField = KeyField(name: key.member[0], isText: key.value(of: row)?.kind == .string)
                return false
            }
        }
        // A new document with the key of one that goes is a change of that one.
        var calls = try edits.inserted.map { document in
            let new = Value(token: document.text)
            guard let key, let value = new.value(at: key.member.map { Bytes($0) }),
                let position = positions.items(under: [Hashing.hash(value)]).first(where: { position in
                    deleted[position].flatMap { key.value(of: $0) }.map { Equality.loose.holds($0, value) } == true
                }), let old = deleted[position].take()
            else { return RESTCall(method: .post, collection: collection, key: nil, body: new, keyField: keyField) }
            return try change(old, to: new)
        }
        for update in edits.updated {
            guard let row = try table.row(at: update.place), let text = try table.text(at: update.place) else {
                continue
            }
            calls.append(try change(row, to: Value(token: text.applying([update.splice]))))
        }
        return try calls
            + deleted.compactMap { $0 }.map {
                RESTCall(method: .delete, collection: collection, key: try name(of: $0), body: nil)
            }
    }

}
