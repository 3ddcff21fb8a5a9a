import DocQuery
import Foundation
import Testing

private let (ada, ben, cleo) = (
    "50a48fa3-2c0f-4397-ac50-64da464f9954", "91b5be3d-9a19-4ac2-b2ce-89cc41884ed0",
    "0c395a95-57e2-4d53-b4f6-9b9e46a32cf6"
)

private struct User: Codable, Equatable {
    struct Friend: Codable, Equatable {
        var id: UUID
        var name: String
    }

    struct Home: Codable, Equatable {
        var town: String
        var zip: String?
    }

    var id: UUID
    var name: String
    var registered: Date
    var score: Double
    var home: Home?
    var friends: [Friend] = []
}

private let users = """
    [
      {"id": "\(ada)", "name": "Ad\\u0061", "registered": "2015-11-10T01:47:18-00:00", "score": 1.50,
       "home": {"town": "Ely", "floor": 2e0, "zip": null}, "extra": [1,  2],
       "friends": [{"id": "\(ben)", "name": "Ben", "since": 2001}, {"name": "Cleo", "id": "\(cleo)"}]},
      {"id": "\(ben)", "name": "Ben", "registered": "2014-07-05T04:25:04.123456-01:00", "score": 2.00, "friends": []}
    ]
    """

/// The text of a collection after its models have been fetched, changed and upserted.
private func saved<Model: Codable & Sendable>(
    _ text: String, as _: Model.Type, snakeCase: Bool = false, change: (inout [Model]) -> Void
) async throws -> String? {
    let scratch = try Scratch(["t.json": text])
    let store = try scratch.open { $0.usesSnakeCase = snakeCase }
    var models: [Model] = try await store.fetch("t")
    change(&models)
    try await store.upsert(models, into: "t")
    return scratch.files["t.json"]
}

struct SavingTests {
    @Test func whatIsUnchangedKeepsItsBytes() async throws {
        #expect(try await saved(users, as: User.self) { _ in } == users)
        #expect(
            try await saved(users, as: User.self) { $0[0].friends[1].name = "Cleopatra" }
                == users.replacing("Cleo", with: "Cleopatra"))
        #expect(
            try await saved(users, as: User.self) { $0[0].home?.town = "Rye" } == users.replacing("Ely", with: "Rye"))
    }

    @Test func elementsKeepTheirUnknownFieldsAsTheyMove() async throws {
        let (first, second) = (
            #"{"id": "\#(ben)", "name": "Ben", "since": 2001}"#, #"{"name": "Cleo", "id": "\#(cleo)"}"#
        )
        #expect(
            try await saved(users, as: User.self) { $0[0].friends.reverse() }
                == users.replacing("\(first), \(second)", with: "\(second), \(first)"))
        #expect(
            try await saved(users, as: User.self) { $0[0].friends.removeFirst() }
                == users.replacing("\(first), ", with: ""))
        let renamed = try await saved(users, as: User.self) {
            $0[0].friends.reverse()
            $0[0].friends[1].name = "B"
        }
        #expect(renamed?.contains(#"{"id": "\#(ben)", "name": "B", "since": 2001}]"#) == true)
    }

    @Test func newValuesAreSpelledAsTheirNeighbours() async throws {
        let id = try #require(UUID(uuidString: cleo))
        let text = try await saved(users, as: User.self) {
            $0[1].friends = [User.Friend(id: id, name: "C")]
            $0[1].registered = Date(timeIntervalSince1970: 3600)
            $0[1].score = 3
        }
        #expect(text?.contains(#""registered": "1970-01-01T00:00:00.000000-01:00", "score": 3.00"#) == true)
        #expect(text?.contains(cleo.uppercased()) == false && text?.ranges(of: cleo).count == 2)
        let upper = try await saved(users.replacing(ada, with: ada.uppercased()), as: User.self) {
            $0.append(User(id: id, name: "C", registered: .distantFuture, score: 1.255))
        }
        #expect(upper?.contains(cleo.uppercased()) == true && upper?.contains("1.255") == true)
    }

    @Test func nilRemovesOnlyAValue() async throws {
        struct Item: Codable {
            var id: Int
            var a: Int?
            var b: Int?
        }
        let text = #"[{"id": 1, "a": null, "b": 2, "c": 3}]"#
        #expect(try await saved(text, as: Item.self) { $0[0].b = nil } == #"[{"id": 1, "a": null, "c": 3}]"#)
    }

    @Test func setsDictionariesAndEnumsChangeInPlace() async throws {
        enum Shape: Codable {
            case circle(radius: Int)
            case square(side: Int)
        }
        struct Item: Codable {
            var id: Int
            var tags: Set<String>
            var counts: [String: Double]
            var shape: Shape
        }
        let text =
            #"[{"id": 1, "tags": ["z", "m", "a", "q"], "counts": {"b": 1.0, "a": 2.0}, "shape": {"circle": {"radius": 1}}}]"#
        #expect(try await saved(text, as: Item.self) { _ in } == text)
        let changed = try await saved(text, as: Item.self) {
            $0[0].tags.formSymmetricDifference(["m", "b"])
            $0[0].counts["b"] = nil
            $0[0].shape = .square(side: 2)
        }
        #expect(
            changed
                == #"[{"id": 1, "tags": ["z", "a", "q", "b"], "counts": {"a": 2.0}, "shape": {"square": {"side": 2}}}]"#
        )
    }

    @Test func whatATypeReadsInexactlyIsNotRounded() async throws {
        struct Item: Codable {
            var id: Int
            var exact: Double
            var small: Float
            var link: URL
        }
        let text = #"[{"id": 1, "exact": 0.12345678901234567890123, "small": 16777217, "link": "https://a.b/\/é"}]"#
        #expect(try await saved(text, as: Item.self) { _ in } == text)
    }

    @Test func aDefaultThatWasNeverStoredIsWritten() async throws {
        struct Item: Codable {
            var id: Int
            var name: String
            var streak: Int

            init(from decoder: any Decoder) throws {
                let container = try decoder.container(keyedBy: CodingKeys.self)
                id = try container.decode(Int.self, forKey: .id)
                name = try container.decode(String.self, forKey: .name)
                streak = try container.decodeIfPresent(Int.self, forKey: .streak) ?? 0
            }
        }
        let text = #"[{"id": 1, "name": "a"}]"#
        #expect(try await saved(text, as: Item.self) { $0[0].name = "b" } == #"[{"id": 1, "name": "b", "streak": 0}]"#)
        #expect(try await saved(text, as: Item.self) { $0[0].streak = 1 } == #"[{"id": 1, "name": "a", "streak": 1}]"#)
    }

    @Test func aFieldIsNeverStoredUnderTwoNames() async throws {
        struct Place: Codable {
            var id: Int
            var addressLine1: String?
            var userID: Int?
            var zipCode: String?
        }
        let text = #"[{"id": 1, "address_line_1": "a", "user_id": 1, "zipCode": "x"}]"#
        let changed = try await saved(text, as: Place.self, snakeCase: true) {
            #expect($0[0].addressLine1 == "a" && $0[0].userID == 1 && $0[0].zipCode == "x")
            $0 = [1, 2].map { Place(id: $0, addressLine1: "b", userID: 2, zipCode: "y") }
        }
        let fields = #""address_line_1": "b", "user_id": 2, "zipCode": "y""#
        #expect(changed == #"[{"id": 1, \#(fields)}, {"id": 2, \#(fields)}]"#)
    }

    private struct Inner: Codable {
        var a = 1
    }

    @Test func anOldNameGivesWayAndADerivedDefaultIsWritten() async throws {
        struct Item: Codable {
            enum Key: CodingKey { case id, title, name, nick, revision, inner }

            var id: Int
            var title: String
            var nick: String
            var inner: Inner

            init(from decoder: any Decoder) throws {
                let fields = try decoder.container(keyedBy: Key.self)
                (id, inner) = try (fields.decode(Int.self, forKey: .id), fields.decode(Inner.self, forKey: .inner))
                title =
                    try fields.decodeIfPresent(String.self, forKey: .name) ?? fields.decode(String.self, forKey: .title)
                nick = try fields.decodeIfPresent(String.self, forKey: .nick) ?? title
                _ = try fields.decodeIfPresent(Int.self, forKey: .revision)
            }
        }
        let rest = #"[{"id": 1, "revision": 7, "inner": {"a": 1, "u": 2}, "#
        for name in ["name", "title"] {
            #expect(
                try await saved(rest + #""\#(name)": "old"}]"#, as: Item.self) { $0[0].title = "new" }
                    == #"[{"id": 1, "inner": {"a": 1, "u": 2}, "title": "new", "nick": "old"}]"#)
        }
    }

    @Test func unknownFieldsStayThoughTheDocumentCannotBeDecoded() async throws {
        enum Shape: Codable {
            case circle(radius: Int)
            case square(side: Int)
        }
        struct Written: Encodable {
            var id = 1
            var inner = Inner()
            var list = [Inner(a: 2)]
            var counts = ["x": 1]
            var shape = Shape.square(side: 1)
        }
        struct Dated: Codable {
            var id = 1
            var due: Date?
            var inner = Inner()
        }
        let start = #"[{"id": 1, "inner": {"a": 1, "u": 2}, "#
        let scratch = try Scratch([
            "t.json": start
                + #""list": [{"a": 1}, {"a": 2, "u": 3}], "counts": {"x": 1, "y": 2}, "shape": {"circle": {"radius": 1}}}]"#,
            "d.json": start + #""due": "", "z": 1}]"#,
        ])
        try await scratch.open().upsert([Written()], into: "t")
        #expect(
            scratch.files["t.json"]
                == start + #""list": [{"a": 2, "u": 3}], "counts": {"x": 1}, "shape": {"square": {"side": 1}}}]"#)
        try await scratch.open().upsert([Dated()], into: "d")
        #expect(scratch.files["d.json"] == start + #""z": 1}]"#)
    }

    @Test func nilRemovesAFieldUnderEachOfItsNames() async throws {
        struct Item: Codable {
            var id: Int
            var dueAt: String?
        }
        let text = #"[{"id": 1, "due_at": "a", "dueAt": "b"}]"#
        #expect(try await saved(text, as: Item.self, snakeCase: true) { $0[0].dueAt = nil } == #"[{"id": 1}]"#)
    }

    @Test func aWrappedDictionaryKeepsItsKeys() async throws {
        struct Wrapped: Codable {
            var scores: [String: Int]

            init(from decoder: any Decoder) throws { scores = try Dictionary(from: decoder) }
            func encode(to encoder: any Encoder) throws { try scores.encode(to: encoder) }
        }
        let changed = try await saved(#"[{"id": 1, "en_US": 1}]"#, as: Wrapped.self, snakeCase: true) {
            $0[0].scores["deDE"] = $0[0].scores["en_US"]
        }
        #expect(changed == #"[{"id": 1, "en_US": 1, "deDE": 1}]"#)
    }

    @Test func aNewObjectIDIsWrappedAsItsNeighbours() async throws {
        struct Item: Codable {
            var id: Int
            var owner: String
        }
        let text = #"[{"id": 1, "owner": {"$oid": "507f1f77bcf86cd799439011"}}]"#
        #expect(
            try await saved(text, as: Item.self) { $0[0].owner = "507f1f77bcf86cd799439012" }
                == text.replacing("011", with: "012"))
    }

    @Test func aDateThatIsNoNumberIsAnError() async throws {
        let error = await #expect(throws: EncodingError.self) {
            try await DocumentStore.inMemory().document("d", default: Date.now).set(Date(timeIntervalSince1970: .nan))
        }
        #expect("\(error as Any)".contains("nan seconds"))
    }

    @Test func nilClearsAValueThatWasReadUnderAnOldName() async throws {
        struct Item: Codable {
            enum Key: CodingKey { case id, note, comment }

            var id: Int
            var note: String?
            var session = UUID()

            init(from decoder: any Decoder) throws {
                let fields = try decoder.container(keyedBy: Key.self)
                id = try fields.decode(Int.self, forKey: .id)
                note = try [Key.note, .comment].compactMap { try fields.decodeIfPresent(String.self, forKey: $0) }.first
            }
        }
        let changed = try await saved(#"[{"id": 1, "comment": "old", "u": 1}]"#, as: Item.self) { $0[0].note = nil }
        #expect(changed?.hasPrefix(#"[{"id": 1, "u": 1"#) == true)
    }

    @Test func aSkippedElementOutlivesTheSaveOfADocumentThatDoesNotDecode() async throws {
        struct Skipping: Codable {
            struct Anything: Decodable { init(from _: any Decoder) {} }

            var elements = [Inner()]

            init() {}
            init(from decoder: any Decoder) throws {
                var list = try decoder.unkeyedContainer()
                elements = []
                while !list.isAtEnd {
                    do { elements.append(try list.decode(Inner.self)) } catch { _ = try list.decode(Anything.self) }
                }
            }
            func encode(to encoder: any Encoder) throws { try elements.encode(to: encoder) }
        }
        struct Item: Codable {
            var id = 1
            var list = Skipping()
            var added = 2
        }
        let start = #"[{"id": 1, "list": [{"a": 1}, {"kind": "future"}]"#
        let scratch = try Scratch(["t.json": start + "}]"])
        try await scratch.open().upsert([Item()], into: "t")
        #expect(scratch.files["t.json"] == start + #", "added": 2}]"#)
    }
}
