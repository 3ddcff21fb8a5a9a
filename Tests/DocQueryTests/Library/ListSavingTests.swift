import DocQuery
import Foundation
import Testing

private struct Item: Codable, Hashable {
    var name: String
    var count = 1
}

private struct Holder<Items: Codable & Sendable>: Codable {
    var id: Int
    var items: Items
}

/// The text of a list after a change of it has been saved.
private func saved<Items: Codable & Sendable>(
    _ text: String, as _: Items.Type, change: @escaping @Sendable (inout Items) -> Void
) async throws -> String {
    let start = #"[{"id": 1, "items": "#
    let scratch = try Scratch(["t.json": start + text + "}]"])
    try await scratch.open().collection("t", of: Holder<Items>.self).update(1) { change(&$0.items) }
    return String(scratch.files["t.json"]?.dropFirst(start.count).dropLast(2) ?? "")
}

/// Each has a field that the type does not know, unless it is new.
private func items(_ items: String...) -> String {
    let texts = items.map { item in
        let unknown = item.hasPrefix("n") ? "" : #", "u": "\#(item.prefix(1).uppercased())""#
        return #"{"name": "\#(item.prefix(1))", "count": \#(item.dropFirst())\#(unknown)}"#
    }
    return "[" + texts.joined(separator: ", ") + "]"
}

/// Elements with no id keep what the type does not know of them, and never get another's.
struct ListSavingTests {
    private let three = items("a1", "b1", "c1")

    @Test func anElementIsKnownByWhatItKeeps() async throws {
        #expect(
            try await saved(three, as: [Item].self) { $0 = [Item(name: "b", count: 5), $0[2]] } == items("b5", "c1"))
        #expect(
            try await saved(three, as: [Item].self) { $0 = $0.reversed().map { Item(name: $0.name, count: 9) } }
                == items("c9", "b9", "a9"))
        #expect(
            try await saved(three, as: [Item].self) { $0 = [Item(name: "n"), $0[0], $0[2]] } == items("n1", "a1", "c1"))
        #expect(
            try await saved(items("a1", "b2"), as: [Item].self) { $0 = [Item(name: "b"), Item(name: "a", count: 2)] }
                == items("b1", "a2"))
    }

    @Test(arguments: 1...40) func whateverIsChangedIsReadBack(seed: Int) async throws {
        struct Tree: Codable, Hashable {
            var label: String?
            var list: [Tree] = []
            var set: Set<Item> = []
            var byName: [String: Tree] = [:]
            var byNumber: [Double: Int] = [:]
        }
        var state = UInt64(seed)
        func pick(_ count: Int) -> Int {
            state = state &* 6_364_136_223_846_793_005 &+ 1
            return Int(state >> 33) % count
        }
        func change(_ tree: inout Tree) {
            switch pick(9) {
            case 0: tree.label = [nil, "a", "b"][pick(3)]
            case 1, 2: tree.list.insert(tree.list.first ?? Tree(), at: pick(tree.list.count + 1))
            case 3: tree.list = tree.list.reversed().dropLast(pick(2))
            case 4: tree.set.formSymmetricDifference([Item(name: "\(pick(3))", count: pick(2))])
            case 5: tree.byName["\(pick(2))"] = pick(3) == 0 ? nil : Tree(label: "\(pick(3))")
            case 6: tree.byNumber[Double(pick(3))] = pick(4) == 0 ? nil : pick(3)
            default: if !tree.list.isEmpty { change(&tree.list[pick(tree.list.count)]) }
            }
        }
        let holders = try DocumentStore.inMemory().collection("t", of: Holder<Tree>.self)
        var tree = Tree()
        for _ in 0..<12 {
            for _ in 0...pick(5) { change(&tree) }
            try await holders.save(Holder(id: 1, items: tree))
            #expect(try await holders.all().map(\.items) == [tree])
        }
    }

    @Test func orElseByItsPlace() async throws {
        #expect(try await saved(three, as: [Item].self) { $0[1].name = "x" } == three.replacing(#""b""#, with: #""x""#))
    }

    @Test(arguments: 0..<5) func aSetKeepsItsOrder(_: Int) async throws {
        let text = items("d1", "b1", "c1", "a1")
        #expect(try await saved(text, as: Set<Item>.self) { _ in } == text)
        let changed = try await saved(text, as: Set<Item>.self) {
            $0.formSymmetricDifference([Item(name: "b"), Item(name: "n")])
        }
        #expect(changed == items("d1", "c1", "a1", "n1"))
        #expect(try await saved("[3, 1, 3, 2]", as: Set<Int>.self) { $0.remove(3) } == "[1, 2]")
    }

    @Test func whatATypeSkipsOrSortsStays() async throws {
        struct Tidy: Codable {
            struct Attempt: Decodable {
                let item: Item?

                init(from decoder: any Decoder) { item = try? Item(from: decoder) }
            }

            var items: [Item]

            init(from decoder: any Decoder) throws {
                items = try [Attempt](from: decoder).compactMap(\.item).sorted { $0.name < $1.name }
            }
            func encode(to encoder: any Encoder) throws { try items.encode(to: encoder) }
        }
        let text = three.replacing(#"{"name": "b""#, with: #"{"other": 1}, {"name": "b""#)
        #expect(try await saved(text, as: Tidy.self) { _ in } == text)
        #expect(
            try await saved(text, as: Tidy.self) { $0.items[1].count = 2 }
                == text.replacing(#""b", "count": 1"#, with: #""b", "count": 2"#))
        #expect(try await saved(items("b1", "a1"), as: Tidy.self) { $0.items[0].count = 2 } == items("a2", "b1"))
    }

    @Test func whatATypeReadsInexactlyIsStillKnown() async throws {
        enum Kind: String, Codable {
            case text, unknown

            init(from decoder: any Decoder) throws { self = try Kind(rawValue: String(from: decoder)) ?? .unknown }
        }
        struct Note: Codable, Hashable {
            var kind: Kind
            var at: Date
        }
        struct Skipping<Element: Codable & Sendable>: Codable {
            struct Anything: Decodable { init(from _: any Decoder) {} }

            var elements: [Element] = []

            init(from decoder: any Decoder) throws {
                var list = try decoder.unkeyedContainer()
                while !list.isAtEnd {
                    do { elements.append(try list.decode(Element.self)) } catch { _ = try list.decode(Anything.self) }
                }
            }
            func encode(to encoder: any Encoder) throws { try elements.encode(to: encoder) }
        }
        let first = #"{"kind": "video", "at": "2024-01-01T10:00:00.123456Z", "u": 1}"#
        let second = #"{"kind": "text", "at": "2024-01-02T10:00:00Z", "u": 2}"#
        #expect(
            try await saved("[\(first), 7, \(second)]", as: Skipping<Note>.self) { $0.elements.removeLast() }
                == "[\(first), 7]")
        #expect(
            try await saved("[\(second), \(first)]", as: Set<Note>.self) { $0 = $0.filter { $0.kind != .text } }
                == "[\(first)]")
    }

    @Test func anIDThatIsMadeUpInDecodingTellsNothing() async throws {
        struct Step: Codable {
            let id = UUID()
            var name: String

            enum CodingKeys: CodingKey { case id, name }

            init(from decoder: any Decoder) throws {
                name = try decoder.container(keyedBy: CodingKeys.self).decode(String.self, forKey: .name)
            }
        }
        #expect(try await saved(three, as: [Step].self) { _ in } == three)
        #expect(try await saved(three, as: [Step].self) { $0 = [$0[2], $0[0]] } == items("c1", "a1"))
    }

    @Test func anElementThatIsMovedAndEditedKeepsItsText() async throws {
        let (first, second) = (#"{"name": "a", "count": 1}"#, #"{"count":2, "name":"\u0062"}"#)
        let (text, edited) = ("[\(first), \(second)]", #"{"count":9, "name":"\u0062"}"#)
        #expect(try await saved(text, as: [Item].self) { $0 = [Item(name: "b", count: 9)] } == "[\(edited)]")
        #expect(
            try await saved(text, as: [Item].self) { $0 = [Item(name: "b", count: 9), $0[0]] }
                == "[\(edited), \(first)]")
    }

    @Test(arguments: 0..<5) func aDictionarysValuesStayWithTheirKeys(_: Int) async throws {
        let text =
            "[" + (1...4).map { #"\#($0).5, {"name": "a", "count": \#($0 / 4), "u": \#($0)}"# }.joined(separator: ", ")
            + "]"
        #expect(
            try await saved(text, as: [Double: Item].self) { $0[4.5]?.count = 6 }
                == text.replacing(#""count": 1"#, with: #""count": 6"#))
    }

    @Test(arguments: 0..<5) func aDictionaryThatIsAListKeepsItsOrder(_: Int) async throws {
        enum Day: String, Codable { case monday, tuesday, friday, sunday }
        let text = #"["tuesday", 1, "monday", 1, "friday", 3]"#
        #expect(try await saved(text, as: [Day: Int].self) { _ in } == text)
        let changed = try await saved(text, as: [Day: Int].self) { $0.merge([.monday: 3, .sunday: 1]) { $1 } }
        #expect(changed == #"["tuesday", 1, "monday", 3, "friday", 3, "sunday", 1]"#)
        #expect(try await saved(#"{"03": "c"}"#, as: [Int: String].self) { _ in } == #"{"3": "c"}"#)
    }

    @Test func anIDInAPayloadCounts() async throws {
        struct Photo: Codable {
            var id: Int
            var name: String
        }
        enum Block: Codable { case photo(Photo) }
        func block(_ id: Int, _ name: String) -> String {
            #"{"photo": {"_0": {"id": \#(id), "name": "\#(name)", "u": \#(id)}}}"#
        }
        let changed = try await saved("[\(block(1, "a")), \(block(2, "b"))]", as: [Block].self) {
            $0 = [.photo(Photo(id: 2, name: "x")), .photo(Photo(id: 1, name: "y"))]
        }
        #expect(changed == "[\(block(2, "x")), \(block(1, "y"))]")
    }

    @Test func oneNumberTellsNothingAndAnAppendHidesNoPlace() async throws {
        #expect(
            try await saved(items("a1", "b6"), as: [Item].self) { $0 = [$0[1], Item(name: "n")] } == items("b6", "n1"))
        #expect(
            try await saved(items("a1", "b1"), as: [Item].self) { $0 = [$0[0], Item(name: "x"), Item(name: "n")] }
                == items("a1", "b1", "n1").replacing(#""b""#, with: #""x""#))
    }

    @Test(arguments: 0..<5) func aSetInAWrapperKeepsItsOrder(_: Int) async throws {
        struct Wrapped: Codable {
            var tags: Set<Int>

            init(from decoder: any Decoder) throws { tags = try Set(from: decoder) }
            func encode(to encoder: any Encoder) throws { try tags.encode(to: encoder) }
        }
        #expect(try await saved("[5, 3, 1, 4]", as: Wrapped.self) { $0.tags.insert(2) } == "[5, 3, 1, 4, 2]")
    }

    @Test func commentsStayWithTheirElements() async throws {
        let text = "[\n  1, // one\n  2, // two\n  3 // three\n]"
        let changed = try await saved(text, as: [Int].self) { $0 = [2, 3, 4] }
        #expect(changed.contains("2, // two") && changed.contains("3, // three") && changed.contains("4"))
    }
}
