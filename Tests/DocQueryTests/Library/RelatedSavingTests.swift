import DocQuery
import Foundation
import Testing

struct RelatedSavingTests {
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
        #expect(scratch.files["t.csv"] == "id,name\n1,\"\"\n2,90210\n3,1.50\n")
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

    private func store(_ text: String) throws -> Scratch { try Scratch(["people.json": Self.people, "t.json": text]) }

    @Test func anElementKeepsItsFieldsWhenOnlyItsRelatedDocumentTellsIt() async throws {
        struct Film: Codable {
            struct Role: Codable { var personId: Person }

            var id: Int
            var crew: [Role]
        }
        let scratch = try store(#"[{"id": 1, "crew": [{"personId": 1, "fee": 100}, {"personId": 2, "fee": 200}]}]"#)
        try await scratch.open().collection("t", of: Film.self).including("crew.personId").update(1) {
            $0.crew.reverse()
        }
        #expect(
            scratch.files["t.json"]
                == #"[{"id": 1, "crew": [{"personId": 2, "fee": 200}, {"personId": 1, "fee": 100}]}]"#)
    }

    @Test func oneFromANestedReferenceIsNeverCopied() async throws {
        struct Film: Codable {
            var id: Int
            var mainPerson: Person?
        }
        let text = #"[{"id": 1, "person_id": 1, "meta": {"person_id": 2}}]"#
        let scratch = try store(text)
        let films = try scratch.open { $0.usesSnakeCase = true }.collection("t", of: Film.self)
        let nested = films.including("meta.person_id", as: "mainPerson")
        #expect(try await nested.update(1) { _ in }.mainPerson?.id == 2)
        await #expect(throws: StoreError.self) { try await nested.update(1) { $0.mainPerson?.id = 1 } }
        #expect(scratch.files["t.json"] == text)
        try await films.including("person_id", as: "mainPerson").update(1) { $0.mainPerson?.id = 2 }
        #expect(scratch.files["t.json"] == text.replacing(#"n_id": 1"#, with: #"n_id": 2"#))
    }

    @Test(arguments: 0..<5) func aSetOfThemKeepsItsOrderAndNilEmptiesIt(_: Int) async throws {
        struct Member: Codable, Hashable { var id: Int }
        struct Team: Codable {
            var id: Int
            var members: Set<Member>?
        }
        let scratch = try store(#"[{"id": 1, "personIds": [2, 1]}]"#)
        let teams = try scratch.open().collection("t", of: Team.self).including("personIds", as: "members")
        try await teams.update(1) { $0.members?.insert(Member(id: 3)) }
        #expect(scratch.files["t.json"] == #"[{"id": 1, "personIds": [2, 1, 3]}]"#)
        try await teams.update(1) { $0.members = nil }
        #expect(scratch.files["t.json"] == #"[{"id": 1, "personIds": [3]}]"#)
    }

    @Test func oneWithoutItsKeyHoldsUpNoOtherChange() async throws {
        struct Note: Codable {
            struct Author: Codable { var name: String }

            var id: Int
            var text: String
            var author: Author
        }
        let scratch = try Scratch([
            "people.csv": "id,name\n1,2024\n", "t.json": #"[{"id": 1, "text": "a", "personId": 1}]"#,
        ])
        let notes = try scratch.open().collection("t", of: Note.self).including("personId", as: "author")
        #expect(try await notes.update(1) { $0.text = "b" }.author.name == "2024")
        #expect(scratch.files["t.json"] == #"[{"id": 1, "text": "b", "personId": 1}]"#)
    }

    @Test func aNameAloneMakesNoReferenceOfAnObject() async throws {
        struct Note: Codable {
            var id: Int
            var personId: Person?
        }
        let notes = try store(#"[{"id": 1}]"#)
        try await notes.open().collection("t", of: Note.self).update(1) { $0.personId = Person(id: 1, name: "x") }
        #expect(notes.files["t.json"] == #"[{"id": 1, "personId": {"id": 1, "name": "x"}}]"#)
    }

    @Test func belongingNeedsARelationOrAPropertyForOne() async throws {
        struct Note: Codable {
            var id: Int
            var personId: Int?
        }
        let scratch = try store(#"[{"id": 1, "name": "a", "ownerId": 1}]"#)
        let store = try scratch.open()
        let people = store.collection("people", of: Person.self)
        #expect(try await store.collection("t", of: Note.self).belonging(to: 1, in: people).count() == 0)
        let owned = store.collection("t", of: Person.self).belonging(to: 1, in: people)
        await #expect(throws: StoreError.self) { try await owned.count() }
        try await store.run("relate t.ownerId to people")
        #expect(try await owned.count() == 1)
    }
}
