import DocBase
import DocCore
import DocEngine
import DocSource
import DocSyntax

/// One value with a file of its own, such as settings. ``DocumentStore/document(_:default:)`` gives one.
///
/// The default stands in while there is no file, and for each property that the type's decoder requires and the file lacks. So a new setting needs no migration.
public struct StoredDocument<Content: Codable & Sendable>: Sendable {
    let store: DocumentStore
    let name: String
    let fallback: Content

    /// The value as it is now.
    public func get() async throws -> Content {
        try await store.queue.perform { try content(of: read(on: $0), rules: $0.rules) }
    }

    /// Stores a value. Only what differs is written, and fields that the type does not know stay.
    public func set(_ content: Content) async throws {
        try await store.queue.perform { connection in
            try connection.changing(name) { try write(content, on: connection) }
        }
    }

    /// Changes the value while no other writer can, and returns it.
    @discardableResult
    public func update(_ change: @escaping @Sendable (inout Content) throws -> Void) async throws -> Content {
        try await store.queue.perform { connection in
            try connection.changing(name) {
                var content = try content(of: read(on: connection), rules: connection.rules)
                try change(&content)
                try write(content, on: connection)
                return content
            }
        }
    }

    /// The value for a view, kept up to date. It reads the first one at once, and waits for no other call.
    @MainActor
    public func observe() -> ObservedValue<Content> {
        ObservedValue(makeFeed(), default: fallback, in: store.center)
    }

    private func makeFeed() -> Subscription<Content> {
        Subscription { connection in
            Rows(values: [try read(on: connection)].compactMap { $0 }, key: nil)
        } decode: { rows, rules, _ in
            [(.list(rows.values), try content(of: rows.values.first, rules: rules))]
        }
    }

    private func read(on connection: Connection) throws -> Value? {
        connection.expect(collection: name)
        let isList = try connection.rules.draft(of: fallback).isList
        return try connection.session.inquire(about: name) { snapshot in
            guard isList else { return try snapshot.catalog.singleValue(named: name).map(snapshot.object) }
            return try snapshot.catalog.find(name) == nil ? nil : snapshot.value(of: Pipeline(collection: name))
        }
    }

    /// Even the default is decoded, so that a class's is never handed out to be changed.
    private func content(of stored: Value?, rules: CodingRules) throws -> Content {
        let defaults = try rules.draft(of: fallback)
        let value =
            stored.flatMap { $0.isNull && !(Content.self is any ExpressibleByNilLiteral.Type) ? nil : $0 }
            ?? defaults.value
        if let own = try? ValueDecoder(value, rules: rules).decode(Content.self) as Content { return own }
        return try ValueDecoder(value, rules: rules, decodingFallback: DecodingFallback(defaults, for: .defaults))
            .decode(
                Content.self)
    }

    private func write(_ content: Content, on connection: Connection) throws {
        let (draft, stored) = (try connection.rules.draft(of: content), try read(on: connection))
        let defaults = try connection.rules.draft(of: fallback)
        guard draft.isList == defaults.isList, !draft.isList || stored?.isList != false else {
            throw Diagnostic(
                "\(name) cannot change between a list and another value",
                hint: "give it a default that is a list, such as `[]`")
        }
        let new = try connection.session.inquire(about: name) { snapshot in
            try ThreeWayMerge(rules: connection.rules, links: Links(uses: [], in: nil, snapshot: snapshot)).value(
                for: draft, of: Content.self, replacing: stored, defaults: defaults, among: [])
        }
        let description = "\(Names.quoted(name)) update"
        guard let elements = new.elements else {
            return try connection.session.writeValue(named: name, describedAs: description) { _ in new }
        }
        if stored == nil { try connection.run("create \(Names.quoted(name))", variables: [:]) }
        try connection.session.write(Pipeline(collection: name).replacing(with: elements), describedAs: description)
    }
}
