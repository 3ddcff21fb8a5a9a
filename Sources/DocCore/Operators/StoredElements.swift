/// `each` on the way to a write: it finds where the elements lie in their document's text.
package struct StoredElements {
    package let steps: [PathEdit.Step]
    /// The same path as an expression, which gives the doubts.
    package let path: Node

    package init(steps: [PathEdit.Step], path: Node) {
        self.steps = steps
        self.path = path
    }

    package func expand(_ row: borrowing Row, emit: (borrowing Row) throws -> Bool) throws -> Bool {
        guard try !path.evaluate(row).isNull else { return true }
        let holder = row.kept()
        guard let text = holder.value.rawContainer else { return true }
        let whole = Extent(lead: 0, start: 0, end: text.count)
        var parts = [row.context?.part ?? RowContext.Part(of: text, at: whole, in: nil)]
        var endsWithIndex = false
        for step in steps {
            var key: Value
            switch step {
            case .field(let name): (key, endsWithIndex) = (.string(name), false)
            case .index(let node, _): (key, endsWithIndex) = (try node.evaluate(row), true)
            }
            parts = try parts.flatMap { try descend($0, key: key, isIndex: endsWithIndex) }
        }
        for part in endsWithIndex
            ? parts : try parts.flatMap({ $0.token[0] == .openBracket ? try entries(of: $0) : [$0] })
        {
            let value = Value(token: part.token)
            guard part.isListElement || !value.isNull else { continue }
            let context = RowContext(name: holder.context?.name, holder: holder.value, part: part)
            guard try emit(Row(value, place: holder.place, context: context)) else { return false }
        }
        return true
    }

    private func descend(_ part: RowContext.Part, key: Value, isIndex: Bool) throws -> [RowContext.Part] {
        guard part.token[0] == .openBracket else {
            return try key.spelling.map { try entries(of: part, named: $0).suffix(1) } ?? []
        }
        let elements = try entries(of: part)
        guard isIndex, let index = key.wholeNumber else {
            return try elements.flatMap { try descend($0, key: key, isIndex: false) }
        }
        return elements.position(forIndex: index).map { [elements[$0]] } ?? []
    }

    private func entries(of part: RowContext.Part, named name: Bytes? = nil) throws -> [RowContext.Part] {
        let token = part.token
        guard token[0].isOpener else { return [] }

        var parts: [RowContext.Part] = []
        var cursor = EntryCursor(token)
        while cursor.advance() {
            guard name.map(cursor.isNamed) ?? true else { continue }
            let extent = cursor.extent.shifted(by: part.extent.start)
            parts.append(
                RowContext.Part(of: part.document, at: extent, in: part))
        }
        return parts
    }
}
