import DocBase
import DocCore
import DocSource

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A collection whose documents are models, perhaps filtered and sorted. ``DocumentStore/collection(_:of:)`` gives one.
///
/// It holds no data, and each call reads the store anew. Filters and order give Swift's own answers. A collection
/// that does not exist is empty, and the first `save` makes it.
public struct DocumentCollection<Document: Codable & Sendable>: Sendable {
    let store: DocumentStore
    let selection: Selection<Document>

    private func changed(_ change: (inout Selection<Document>) -> Void) -> Self {
        var selection = selection
        change(&selection)
        return Self(store: store, selection: selection)
    }

    // MARK: Narrowing

    /// Only the documents that pass a test. It needs each of them decoded, and runs on the store's thread.
    public func filter(_ test: @escaping @Sendable (Document) -> Bool) -> Self {
        changed { $0.steps.append(.filter(test, nil)) }
    }

    /// Only the documents for which a property is true, such as `\.isDone`.
    public func filter(_ path: KeyPath<Document, Bool> & Sendable) -> Self { filter(path, equals: true) }

    /// Only the documents with that value.
    public func filter<Part: Equatable & Sendable>(_ path: KeyPath<Document, Part> & Sendable, equals value: Part)
        -> Self
    {
        filter(path, against: [value], isEquality: true) { $0 == value }
    }

    /// Only the documents with a value in a range, such as `3...`.
    public func filter<Part: Sendable>(
        _ path: KeyPath<Document, Part> & Sendable, in range: some RangeExpression<Part> & Sendable
    ) -> Self {
        filter(path, against: [], by: range.test)
    }

    /// The same for an optional property. Nil is in no range.
    public func filter<Part: Sendable>(
        _ path: KeyPath<Document, Part?> & Sendable, in range: some RangeExpression<Part> & Sendable
    ) -> Self {
        filter(path, against: []) { [test = range.test] in $0.map(test) == true }
    }

    /// Only the documents with one of those values.
    public func filter<Part: Hashable & Sendable>(_ path: KeyPath<Document, Part> & Sendable, in values: Set<Part>)
        -> Self
    {
        filter(path, against: Array(values.prefix(5))) { values.contains($0) }
    }

    /// Only the documents whose property passes a test. The test may run on several threads, and only once for equal values.
    public func filter<Part: Equatable & Sendable>(
        _ path: KeyPath<Document, Part> & Sendable, where test: @escaping @Sendable (Part) -> Bool
    ) -> Self {
        filter(path, against: [], by: test)
    }

    private func filter<Part: Equatable & Sendable>(
        _ path: KeyPath<Document, Part> & Sendable, against values: [Part], isEquality: Bool = false,
        by test: @escaping @Sendable (Part) -> Bool
    ) -> Self {
        changed {
            $0.steps.append(
                .filter(
                    { test($0[keyPath: path]) },
                    PropertyUse(testing: path, against: values, isEquality: isEquality, by: test)))
        }
    }

    /// Without the documents that do not decode, which are otherwise an error. `onWarning` hears of them, and writes leave them alone.
    public func skippingUndecodable() -> Self { changed { $0.skipsMisfits = true } }

    /// In the order of a property. A further `sorted` decides among those that are equal in it.
    public func sorted<Part: Comparable & Sendable>(
        by path: KeyPath<Document, Part> & Sendable, descending: Bool = false
    ) -> Self {
        ordered(
            descending: descending, by: { $0[keyPath: path] }, use: PropertyUse(ordering: path) { Part?.some($0) },
            precedes: { $0 < $1 })
    }

    /// In the order of an optional property, with nil last.
    public func sorted<Part: Comparable & Sendable>(
        by path: KeyPath<Document, Part?> & Sendable, descending: Bool = false
    ) -> Self {
        ordered(
            descending: descending, by: { $0[keyPath: path] }, use: PropertyUse(ordering: path) { $0 as Part? },
            precedes: { $0 < $1 })
    }

    func ordered<Part: Sendable>(
        descending: Bool, by key: @escaping @Sendable (Document) -> Part?, use: PropertyUse<Document>?,
        precedes: @escaping @Sendable (Part, Part) -> Bool
    ) -> Self {
        changed { selection in
            selection.addOrder(
                .init(use: use, isDescending: descending) { first, second in
                    guard case (let left?, let right?) = (key(first), key(second)) else { return key(first) != nil }
                    return descending ? precedes(right, left) : precedes(left, right)
                })
        }
    }

    /// At most that many documents, after passing over `offset` of them.
    public func limit(_ count: Int, offset: Int = 0) -> Self {
        changed { $0.steps.append(.slice(offset: max(0, offset), count: max(0, count))) }
    }

    // MARK: Related documents

    /// Only the documents that refer to one document of another collection, by a relation such as `listId`.
    public func belonging<Parent>(to id: some Encodable & Sendable, in parents: DocumentCollection<Parent>) -> Self {
        changed {
            $0.steps.append(.parent(id, collection: parents.selection.name, equality: parents.selection.keyEquality))
        }
    }

    /// With the documents that a field such as `listId` or `crew.personId` refers to, under another name or in the references' place.
    ///
    /// Saving such a model writes references, and leaves the related documents as they are.
    public func including(_ field: String, as name: String? = nil) -> Self {
        changed { $0.related.append(Links.Use(path: field.parts(separatedBy: "."), alias: name)) }
    }

    /// With the related document, or list of them, in a property. `\.project` is loaded from the field `projectId`, and
    /// `\.tags` from `tagIds`, unless `field` names another.
    public func including<Related>(_ property: KeyPath<Document, Related> & Sendable, from field: String? = nil) -> Self
    {
        let (rules, name) = (CodingRules(store.queue.options), property.propertyNames.joined(separator: "."))
        let isList =
            Related.self is any Sequence.Type || (Related.self as? any Wrapping.Type)?.wrapped is any Sequence.Type
        let names = [isList ? Inflection.singular(of: name) + "Ids" : name + "Id", name].map {
            rules.usesSnakeCase ? rules.snakeName(for: $0) : $0
        }
        return including(field ?? names[0], as: names[1]).changed { $0.declaredFields.append(names[1]) }
    }

    // MARK: Reading

    /// The documents. One that does not decode is an error.
    public func all() async throws -> [Document] { try await store.queue.perform(selection.documents) }

    /// The first document; nil if there is none.
    public func first() async throws -> Document? { try await limit(1).all().first }

    /// How many documents there are.
    public func count() async throws -> Int { try await store.queue.perform(selection.count) }

    /// The document with that key; nil if there is none, or it does not pass the filters. A limit does not count here.
    public func find(_ id: some Encodable & Sendable) async throws -> Document? {
        try await store.queue.perform { try selection.find(id, on: $0) }
    }

    /// The documents now, and again whenever any program changes them, as ``DocumentStore/changes(of:_:as:)`` gives them.
    public var changes: some AsyncSequence<[Document], any Error> & Sendable {
        ChangeSequence(center: store.center) { [selection] in Subscription(selection) }
    }

    /// The same for a view. It reads the first result at once, and waits for no other call.
    @MainActor
    public func observe() -> ObservedResults<Document> { ObservedResults(Subscription(selection), in: store.center) }

    // MARK: Writing

    /// Updates the document that has this one's key, or adds it. Returns it as stored, with a new key if it had none.
    ///
    /// Only what differs is written, and fields that the type does not know stay. It throws if the model or the collection has no
    /// key to go by.
    @discardableResult
    public func save(_ document: Document) async throws -> Document { try await save([document])[0] }

    /// Saves several documents in one transaction.
    @discardableResult
    public func save(_ documents: [Document]) async throws -> [Document] {
        try await store.queue.perform { try selection.save(documents, on: $0) }
    }

    /// Adds documents, and returns them as stored. They need no key, and one that is taken is an error.
    @discardableResult
    public func insert(_ documents: [Document]) async throws -> [Document] {
        try await store.queue.perform { try selection.save(documents, by: .insert, on: $0) }
    }

    /// Changes the document with that key, while no other writer can, and returns it.
    ///
    /// If there is none, it throws a ``StoreError`` with the code ``StoreError/Code/missingDocument``.
    @discardableResult
    public func update(_ id: some Encodable & Sendable, _ change: @escaping @Sendable (inout Document) throws -> Void)
        async throws
        -> Document
    {
        try await store.queue.perform { try selection.update(id, by: change, on: $0) }
    }

    /// Deletes the document with that key, or with that model's, by the rules that `relate` has declared. False if there is none.
    @discardableResult
    public func delete(_ id: some Encodable & Sendable) async throws -> Bool {
        try await store.queue.perform { try selection.delete(id, on: $0) }
    }

    /// Deletes the documents with those keys in one transaction, and returns their number.
    @discardableResult
    public func delete(ids: some Sequence<some Encodable> & Sendable) async throws -> Int {
        try await store.queue.perform { connection in
            try connection.changing(selection.name) { try ids.count { try selection.delete($0, on: connection) } }
        }
    }

    /// Deletes all the documents that ``all()`` would give, and returns their number.
    @discardableResult
    public func deleteAll() async throws -> Int { try await store.queue.perform(selection.deleteAll) }

    /// Moves a document in the file, to just before another one, or with nil to the end.
    public func move<ID: Encodable & Sendable>(_ id: ID, before other: ID?) async throws {
        try await store.queue.perform { try selection.move(id, before: other, on: $0) }
    }

    /// Moves documents as SwiftUI's `onMove` asks. The offsets count among those that ``observe()`` shows, which must not be sorted.
    public func move(fromOffsets offsets: some Sequence<Int> & Sendable, toOffset destination: Int) async throws {
        try await store.queue.perform { try selection.move(Set(offsets), to: destination, on: $0) }
    }

    /// Makes the collection from JSON text, unless it exists. One that the user has emptied stays empty.
    public func seed(data: Data) async throws { try await store.seed(selection.name, data: data) }

    /// The same from a file or an `http(s)` URL.
    public func seed(from source: URL) async throws { try await store.seed(selection.name, from: source) }
}
