import DocBase
import DocCore
import DocFiles
import DocSyntax

/// Guesses what was meant by a field that no document has and that no other field's name is near to.
struct FieldAdvice {
    let name: String
    /// Where it was looked for.
    let parent: Origin
    /// Whether it was written as a bare name.
    let isBare: Bool
    /// The document around the expression, if any.
    let outer: Origin?
    let catalog: Catalog

    var hint: String? {
        get throws { try (isBare ? hintForBareName() : nil) ?? hintFromData() }
    }

    private func has(_ origin: Origin?) throws -> Bool {
        try origin?.firstValues.contains { $0[name] != nil } ?? false
    }

    private func hintForBareName() throws -> String? {
        let words = ["true": "true", "false": "false", "null": "null", "none": "null", "nil": "null"]
        if let word = words[name.lowercased()] { return "write `\(word)`" }
        if try has(outer) { return "for the field of the document around, write ^.\(Names.quoted(name))" }
        if try parent.provenance.home()?.name == name {
            return
                "a document's own fields have no `\(name).` before them; for the whole collection, write @\(Names.quoted(name))"
        }
        if catalog.names(readLimit: Catalog.glanceLimit).contains(where: { $0.name == name }) {
            return "for the collection, write @\(Names.quoted(name))"
        }
        let isKeyword = name == "asc" || name == "desc" || StageDeclaration.named(name) != nil
        guard isKeyword, try !parent.firstValues.contains(where: \.isObject) else { return nil }
        return "for the values themselves, write `this` before `\(name)`"
    }

    /// For one stored object whose members are the documents.
    private func hintForKeyedObject(among values: [Value]) throws -> String? {
        guard values.count == 1, let members = values[0].members?.prefix(200), members.allSatisfy(\.value.isObject),
            members.count(where: { $0.value[name] != nil }) > 1, parent.path.isEmpty, parent.provenance.isStored,
            let home = try parent.provenance.home(), home.table.isSingle
        else { return nil }
        let place = home.address.filePath == nil ? "URL" : Value(home.source.name).json.string
        let path = home.table.path.last.map { " at \(Names.path(home.table.path)) as \(Names.quoted($0))" } ?? ""
        return "if its members are the documents, load it with `keyed`: load \(place)\(path) keyed"
    }

    private func hintFromData() throws -> String? {
        let (values, field) = (try parent.firstValues, Names.quoted(name))
        guard values.contains(where: \.isObject) else {
            if name == "length" || name == "count" { return "write count(list) or length(text)" }
            return isBare ? nil : "to follow a reference, write `->` instead of the dot: ->\(field)"
        }
        if !isBare, parent.path.isEmpty, FileFormat.readableEndings.contains(name) {
            return "a collection's name has no `.\(name)`"
        }
        if !isBare, parent.path.isEmpty, name == "length" { return "write `count`" }
        if let hint = try hintForKeyedObject(among: values) { return hint }
        for (holder, value) in values.prefix(20).flatMap({ $0.members ?? Members() })
        where value.containsLeaf(at: [], where: { $0[name] != nil }) {
            guard values.count == 1, value.isList, parent.provenance.isStored, let home = try parent.provenance.home(),
                home.table.isSingle
            else {
                return "did you mean \(Names.path([holder.string, name]))?"
            }
            return "the documents that have it are at \(home.name).\(Names.quoted(holder.string))"
        }
        if isBare, !parent.provenance.isStored, let home = try parent.provenance.home(),
            try has(Origin(Provenance(home, catalog: catalog)))
        {
            return "that stage has left it out; use it before, or keep it there"
        }
        return isBare && name.first?.isUppercase == true
            ? "if it is text, it goes in quotes: \(Value(name).brief)" : nil
    }
}
