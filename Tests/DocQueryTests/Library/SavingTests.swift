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

    @Test func aDefaultThatWasNeverStoredIsNotWritten() async throws {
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
        #expect(try await saved(text, as: Item.self) { $0[0].name = "b" } == #"[{"id": 1, "name": "b"}]"#)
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

    // MARK: Related documents

    private struct Person: Codable, Equatable {
        var id: Int
        var name: String
    }

    private static let people = #"[{"id": 1, "name": "Ada"}, {"id": 2, "name": "Ben"}]"#

    @Test func relatedDocumentsAreSavedAsReferences() async throws {
        struct Club: Codable {
            var id: Int
            var name: String
            var memberIds: [Person]
            var leader: Person
        }
        let clubs = #"[{"id": 1, "name": "chess", "memberIds": ["1"], "leader": {"id": 1}}]"#
        let scratch = try Scratch(["people.json": Self.people, "clubs.json": clubs])
        let store = try scratch.open()
        try await store.run("relate clubs.memberIds to people; relate clubs.leader to people")
        var club: Club = try await store.value(of: "clubs relate memberIds relate leader first")
        club.name = "go"
        try await store.upsert([club], into: "clubs")
        #expect(scratch.files["clubs.json"] == clubs.replacing("chess", with: "go"))
        club.leader = Person(id: 2, name: "Ben")
        club.memberIds.append(club.leader)
        try await store.upsert([club], into: "clubs")
        #expect(
            scratch.files["clubs.json"] == #"[{"id": 1, "name": "go", "memberIds": ["1", 2], "leader": {"id": 2}}]"#)
        #expect(scratch.files["people.json"] == Self.people)
    }

    @Test func aRelatedDocumentUnderAnotherNameIsNotCopied() async throws {
        struct Note: Codable {
            var id: Int?
            var text: String
            var person: Person?
        }
        let scratch = try Scratch([
            "people.json": Self.people, "notes.json": #"[{"id": 1, "text": "a", "personId": 1}]"#,
        ])
        let notes = try scratch.open().collection("notes", of: Note.self).including("personId", as: "person")
        #expect(try await notes.update(1) { $0.text = "b" }.person?.name == "Ada")
        let new = try await notes.save(Note(text: "c", person: Person(id: 2, name: "Ben")))
        #expect(new.id == 2 && new.person?.name == "Ben")
        #expect(
            scratch.files["notes.json"]
                == #"[{"id": 1, "text": "b", "personId": 1}, {"id": 2, "text": "c", "personId": 2}]"#)
        try await notes.update(1) { $0.person = nil }
        #expect(try await notes.all().map(\.person?.id) == [nil, 2])
    }

    @Test func aModelWithBothIsBelievedInItsReference() async throws {
        struct Note: Codable {
            var id: Int?
            var personId: Int?
            var person: Person?
        }
        let scratch = try Scratch(["people.json": Self.people, "notes.json": #"[{"id": 1, "personId": 1}]"#])
        let plain = try scratch.open().collection("notes", of: Note.self)
        let notes = plain.including("personId", as: "person")
        #expect(try await notes.update(1) { $0.personId = 2 }.person?.name == "Ben")
        #expect(try await notes.update(1) { $0.personId = nil }.person == nil)
        #expect(try await notes.save(Note(person: Person(id: 1, name: "Ada"))).personId == 1)
        #expect(scratch.files["notes.json"] == #"[{"id": 1}, {"id": 2, "personId": 1}]"#)
        await #expect(throws: StoreError.self) { try await plain.including("persnId", as: "person").all() }
    }

    @Test func aStringTakesAnyCell() async throws {
        let scratch = try Scratch(["t.csv": "id,name\n1,a\n2,90210\n3,1.50\n"])
        let people = try scratch.open().collection("t", of: Person.self)
        try await people.update(1) { $0.name = "" }
        try await people.save(people.all())
        #expect(try await people.all().map(\.name) == ["", "90210", "1.50"])
        #expect(scratch.files["t.csv"] == "id,name\n1,\n2,90210\n3,1.50\n")
    }

    @Test func aReferenceThatDanglesSurvivesASave() async throws {
        struct Team: Codable {
            var id: Int
            var name: String
            var members: [Person]
            var captain: Person?
        }
        let text = #"[{"id": 1, "name": "red", "personIds": [1, 99, 2], "personId": 98}]"#
        let scratch = try Scratch(["people.json": Self.people, "teams.json": text])
        let teams = try scratch.open().collection("teams", of: Team.self).including("personIds", as: "members")
            .including("personId", as: "captain")
        try await teams.update(1) { $0.name = "blue" }
        #expect(scratch.files["teams.json"] == text.replacing("red", with: "blue"))
        try await teams.update(1) { $0.members.removeLast() }
        #expect(scratch.files["teams.json"]?.contains(#"[1, 99], "personId": 98"#) == true)
    }
}
