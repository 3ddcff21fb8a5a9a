import DocCore
import DocEngine
import DocSyntax

/// Documents as they were read.
struct Rows {
    var values: [Value]
    let key: LookupKey?
    /// Set once the selection's steps have been run, and the values decoded.
    var models: (any Sendable)?
    /// How they refer to other collections, by those's names.
    var referenceKeys: [String: LookupKey] = [:]
    /// How the keys of those are compared.
    var equalities: [String: Equality] = [:]

    /// A model that lacked its key would be saved as a new document.
    mutating func addNames(_ names: [Value], as type: (some Decodable).Type, rules: CodingRules) throws {
        for (index, name) in zip(values.indices, names) where values[index]["id"] == nil {
            guard let members = values[index].members else { continue }
            let spellings = [name, name.numeral?.integer.map(Value.integer)].compactMap { $0 }.map {
                Value.object(members.merging(Members([(Bytes("id"), $0)])))
            }
            values[index] =
                spellings.dropFirst().first { (try? ValueDecoder($0, rules: rules).decode(type)) != nil }
                ?? spellings[0]
        }
    }
}

extension LookupKey {
    /// For each document, the first with its key among those that `fetch` gives for all the keys.
    func counterparts(of documents: [Value?], fetch: ([Value]) throws -> [Value]) rethrows -> [Value?] {
        var keys = ValueSet(.textual)
        let ids = documents.map { $0.flatMap(value) }
        let found = try fetch(ids.compactMap { $0 }).filter { keys.insert(value(in: $0) ?? .null).isNew }
        return ids.map { $0.flatMap(keys.position).map { found[$0] } }
    }
}

extension Pipeline {
    /// Null is no document's key. Of several documents with one key, the first counts.
    func having(keys: [Value], by key: LookupKey?, equality: Equality) -> Pipeline {
        let (key, keys) = (key ?? LookupKey(path: ["id"]), keys.filter { !$0.isNull })
        let isList = keys.count > 1 && key.parts.isEmpty
        var found = filtered(by: isList ? key.expressions[0].compared(.in, to: .list(keys)) : .any(keys.map(key.test)))
        if equality != .loose {
            let isWanted = FunctionSignature(supplying: "a key", traits: .readsDocument) {
                [path = key.path, parts = key.parts] _ in
                let (key, wanted) = (LookupKey(fields: parts.isEmpty ? [path] : parts), ValueSet(equality, of: keys))
                return ClosureNode { .bool(key.value(of: $0).map(wanted.contains) == true) }
            }
            found = found.filtered(by: .calling(isWanted))
        }
        return found.limited(to: keys.count > 1 ? nil : keys.count)
    }
}
