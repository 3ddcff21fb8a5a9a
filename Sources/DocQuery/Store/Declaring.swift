import DocBase
import DocCore

/// What a delete does to the documents that refer to the deleted one.
public enum DeleteRule: String, Sendable {
    /// They stay, and `onWarning` hears of them.
    case warn
    /// The delete throws.
    case restrict
    /// They are deleted too.
    case cascade
    /// Their reference becomes null, or leaves its list.
    case unlink
}

/// Declarations hold for the store's later calls, and are not stored. Make them at each launch.
extension DocumentCollection {
    /// Makes a property the key, in place of `id`.
    public func setKey<Part: Equatable & Sendable>(_ property: KeyPath<Document, Part> & Sendable) async throws {
        try await declare(property) { "key \($0)" }
    }

    /// Says that a property holds the key of a document in another collection, or a list of those.
    public func relate<Part: Equatable & Sendable, Parent>(
        _ property: KeyPath<Document, Part> & Sendable, to parents: DocumentCollection<Parent>,
        onDelete rule: DeleteRule = .warn
    ) async throws {
        try await declare(property) {
            "relate \($0) to \(Names.quoted(parents.selection.name)) on delete \(rule.rawValue)"
        }
    }

    private func declare<Part: Equatable & Sendable>(
        _ property: KeyPath<Document, Part> & Sendable, statement: @escaping @Sendable (_ field: String) -> String
    ) async throws {
        try await store.queue.perform { connection in
            let field = try selection.field(of: property, on: connection)
            try connection.declare(statement(Names.path([selection.name] + field)))
        }
    }
}

extension Selection {
    /// On a fresh install there is no document to try, and one is made up.
    fileprivate func field<Part: Equatable & Sendable>(of property: KeyPath<Document, Part>, on connection: Connection)
        throws -> [String]
    {
        let rules = connection.rules
        let example = FieldProbe.example(of: Document.self, rules: rules) ?? (try? example(on: connection))
        if let found = example.flatMap({ FieldSearch(for: property, example: $0, rules: rules).location }) {
            return found
        }
        let path = property.propertyNames.map { rules.usesSnakeCase ? rules.snakeName(for: $0) : $0 }
        guard FieldProbe.type(Document.self, declares: path, example: example ?? .null, rules: rules) else {
            throw Diagnostic(
                "cannot tell which field of \(name) holds `\(property)`",
                hint: "name a property that is stored as it is")
        }
        return path
    }
}
