import DocBase
import DocCore

/// A JSON Schema of draft 2020-12 or 7, with all that it refers to.
package final class JSONSchema {
    /// Gives the document at an absolute address, and what messages call it. `referrer` is where the reference was loaded from.
    package typealias Loader = (_ address: String, _ referrer: String) throws -> (document: Value, name: String)

    private(set) var root: Subschema?
    private(set) var patterns: [SchemaPattern] = []
    private let load: Loader
    /// What it was made from: its own document, and those that it has loaded.
    private let own: (document: Value, address: String, name: String)
    private var loaded: [String: (document: Value, name: String)] = [:]
    /// All of them, by their locations.
    private var subschemas: [String: Subschema] = [:]
    /// By address; an anchor's has its name as the fragment.
    private var named: [String: (subschema: Subschema, value: Value)] = [:]
    private var pending: [(reference: Subschema.Reference, from: Subschema)] = []

    /// Throws if the schema is wrong, or asks for what is not supported.
    package init(_ document: Value, at address: String, named name: String, load: @escaping Loader) throws {
        (self.load, own) = (load, (document, address, name))
        root = try add(document, at: address, named: name, draft: .current)
        while let (reference, holder) = pending.popLast() {
            reference.target = try resolve(reference.address, from: holder)
        }
        try requireNoCircle()
    }

    /// One for another thread, which loads nothing. Threads that share one spend their time on its reference counts.
    package func copy() throws -> JSONSchema {
        func copied(_ document: Value) -> Value { Value(token: document.json.copied()) }
        return try JSONSchema(copied(own.document), at: own.address, named: own.name) { [loaded] address, _ in
            guard let (document, name) = loaded[address] else { throw Self.fault("nothing is there", at: address) }
            return (copied(document), name)
        }
    }

    private func document(at address: String, for referrer: String) throws -> (document: Value, name: String) {
        let found = try load(address, referrer)
        loaded[address] = found
        return found
    }

    static func fault(_ problem: String, at location: String, hint: String? = nil) -> Diagnostic {
        Diagnostic(
            "in the schema \(location.hasSuffix("#") ? String(location.dropLast()) : location), \(problem)", hint: hint)
    }

    private func add(_ document: Value, at address: String, named name: String, draft: Subschema.Draft) throws
        -> Subschema
    {
        let top = try compile(
            document, at: name + "#", in: Subschema.Resource(address: address, origin: address, draft: draft))
        named[address] = (top, document)
        return top
    }

    func compile(_ value: Value, at location: String, in outer: Subschema.Resource) throws -> Subschema {
        if let known = subschemas[location] { return known }
        try Meter.charge(16)
        guard let members = value.members ?? (value.kind == .bool ? Members() : nil) else {
            throw Self.fault("expected an object, true or false, but found \(value.described)", at: location)
        }
        var resource = outer
        let draft = try members[Bytes("$schema")].map { try Self.draft(named: $0, at: location) } ?? outer.draft
        // In draft 7 a reference hides all that is beside it.
        let id = draft == .seven && members[Bytes("$ref")] != nil ? nil : members[Bytes("$id")]
        let address = SchemaAddress(
            try id.map { SchemaAddress.resolving(try Self.text($0, of: "$id", at: location), against: outer.address) }
                ?? outer.address)
        if address.document != outer.address || draft != outer.draft {
            resource = Subschema.Resource(address: address.document, origin: outer.origin, draft: draft)
        }
        let subschema = Subschema(at: location, in: resource)
        subschemas[location] = subschema
        if id != nil {
            named[address.fragment.isEmpty ? address.document : address.document + "#" + address.fragment] = (
                subschema, value
            )
        }
        for keyword in draft == .current ? ["$anchor", "$dynamicAnchor"] : [] {
            guard let name = try members[Bytes(keyword)].map({ try Self.text($0, of: keyword, at: location) }) else {
                continue
            }
            named[resource.address + "#" + name] = (subschema, value)
            guard keyword == "$dynamicAnchor" else { continue }
            (subschema.dynamicAnchor, resource.dynamicAnchors[name]) = (name, .passUnretained(subschema))
        }
        subschema.rules =
            value.kind == .bool && !value.isTrue ? [.never] : try Keywords(members, of: subschema, in: self).rules()
        return subschema
    }

    static func text(_ value: Value, of keyword: String, at location: String) throws -> String {
        guard let text = value.string else {
            throw fault("`\(keyword)` takes a string, not \(value.described)", at: location)
        }
        return text
    }

    private static func draft(named name: Value, at location: String) throws -> Subschema.Draft {
        switch SchemaAddress(try text(name, of: "$schema", at: location)).document.substituting("https:", with: "http:")
        {
        case "http://json-schema.org/draft/2020-12/schema", "http://json-schema.org/schema": return .current
        case "http://json-schema.org/draft-07/schema": return .seven
        default:
            throw fault(
                "the draft \(name.json.string.clipped(to: 100)) is not supported", at: location,
                hint: "drafts 2020-12 and 7 are")
        }
    }

    func pattern(_ text: Bytes, at location: String) throws -> SchemaPattern {
        let pattern = SchemaPattern(text.kept(), number: patterns.count)
        do { _ = try Regex(pattern.translated) } catch let error as Diagnostic {
            let reason = error.message.parts(separatedBy: ":").last ?? ""
            throw Self.fault("the pattern \(Value.string(text).brief) is wrong:\(reason)", at: location)
        }
        patterns.append(pattern)
        return pattern
    }

    func reference(to address: String, from holder: Subschema, isDynamic: Bool) -> Subschema.Reference {
        let reference = Subschema.Reference(
            to: SchemaAddress.resolving(address, against: holder.resource.address), isDynamic: isDynamic)
        pending.append((reference, holder))
        return reference
    }

    private func resolve(_ text: String, from holder: Subschema) throws -> Subschema {
        let address = SchemaAddress(text)
        if named[address.document] == nil {
            do {
                let (document, name) = try self.document(at: address.document, for: holder.resource.origin)
                _ = try add(document, at: address.document, named: name, draft: holder.resource.draft)
            } catch let error as Diagnostic
                where error.excerpt == nil && error.kind == .failure && !error.message.hasPrefix("in the schema")
            {
                throw Self.fault(
                    "`$ref` cannot be followed: \(error.message)", at: holder.location, hint: error.hints.first)
            }
        }
        let missing = Self.fault(
            "`$ref` leads to nothing: there is no \(Value("#" + address.fragment).brief)", at: holder.location)
        guard var (nearest, value) = named[address.document] else { throw missing }
        guard address.fragment.isEmpty || address.fragment.hasPrefix("/") else {
            guard let anchored = named[nearest.resource.address + "#" + address.fragment] else { throw missing }
            return anchored.subschema
        }
        var location = nearest.location
        if let known = subschemas[location + address.fragment] { return known }
        for step in address.fragment.parts(separatedBy: "/").dropFirst() {
            let element = Int(step).flatMap { index in
                value.elements.flatMap { $0.indices.contains(index) ? $0[index] : nil }
            }
            location += "/" + step
            guard let inner = element ?? value[SchemaAddress.unescaping(step)] else { throw missing }
            (value, nearest) = (inner, subschemas[location] ?? nearest)
        }
        return try compile(value, at: location, in: nearest.resource)
    }

    /// A schema that applies itself to the same value would never come to an end.
    private func requireNoCircle() throws {
        var isDone: [ObjectIdentifier: Bool] = [:]
        for start in subschemas.sorted(by: { $0.key < $1.key }).map(\.value)
        where isDone[ObjectIdentifier(start)] == nil {
            var trail = [(subschema: start, next: start.appliedInPlace[...])]
            isDone[ObjectIdentifier(start)] = false
            while let last = trail.indices.last {
                guard let next = trail[last].next.popFirst() else {
                    isDone[ObjectIdentifier(trail.removeLast().subschema)] = true
                    continue
                }
                switch isDone[ObjectIdentifier(next)] {
                case true?: continue
                case false?:
                    throw Self.fault("`$ref` leads back to itself without end", at: trail[last].subschema.location)
                case nil:
                    isDone[ObjectIdentifier(next)] = false
                    trail.append((next, next.appliedInPlace[...]))
                }
            }
        }
    }
}
