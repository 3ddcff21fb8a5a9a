import DocBase

/// `in`, `not in` and `contains`.
package final class MembershipNode: Predicate {
    package struct Doubts {
        /// Raised by a list that is looked for as a whole.
        let wholeList: Doubt?
        /// Raised where a number is searched for digits, or text for a number. Nil where that may be meant.
        package let digits: Doubt?
        package var kinds: KindWatch
        let zeros: ZeroWatch

        package init(wholeList: Doubt?, digits: Doubt?, kinds: KindWatch, zeros: ZeroWatch) {
            self.zeros = zeros
            self.wholeList = wholeList
            self.digits = digits
            self.kinds = kinds
        }
    }

    private let item: Node
    private let container: Node
    /// Set where the container is the same for every document.
    private let sharedTest: SharedCell<MembershipTest>?
    private var knownTest: MembershipTest?
    private var knownList: (list: Value, families: KindFamilies)?
    private var doubts: Doubts
    private let largeValues: LargeValues
    /// The answers for the stored values that came first, as 1 for no and 2 for yes.
    private let answers: KeyTable = KeyTable()
    private let isWorker: Bool
    private let span: ScriptSpan

    package init(
        _ item: Node, in container: Node, sharedTest: SharedCell<MembershipTest>?, doubts: Doubts, isWorker: Bool,
        largeValues: LargeValues, span: ScriptSpan
    ) {
        self.largeValues = largeValues
        self.item = item
        self.container = container
        self.sharedTest = sharedTest
        self.doubts = doubts
        self.isWorker = isWorker
        self.span = span
    }

    package override func test(_ row: borrowing Row) throws -> Bool {
        guard knownTest != nil, !doubts.kinds.isActive, let token = try item.token(row) else {
            return try holds(item.evaluate(row), in: row)
        }
        guard token.count <= 64, !token.isList else { return try holds(token.value, in: row) }
        let hash = answers.hash(of: token.bytes)
        if let known = answers.find(token.bytes, hash: hash) { return answers[known].count == 2 }
        let answer = try holds(token.value, in: row)
        if answers.count < 256 { answers[try answers.add(token.bytes, hash: hash)].count = answer ? 2 : 1 }
        return answer
    }

    private func holds(_ value: Value, in row: borrowing Row) throws -> Bool {
        if !value.isList, let found = try knownTest.map({ try finds(value, by: $0) }) {
            if doubts.kinds.isActive, let (list, families) = knownList {
                try doubts.kinds.note(value, list, known: families)
            }
            return found
        }
        let whole = try container.evaluate(row)
        guard whole.isList else { return try holds(value.unwrapped, within: whole.unwrapped) }
        if value.isList {
            try noteWholeList(value, in: whole)
        } else if doubts.kinds.isActive {
            try doubts.kinds.note(value, whole)
            if sharedTest != nil { knownList = (whole.kept(), KindFamilies(of: whole)) }
        }
        let remembered = largeValues.remembering(.membership, of: whole) { MembershipTest(whole.asList) }
        guard let sharedTest else {
            if let remembered { return try finds(value, by: remembered) }
            if whole.containsElement(where: { Equality.loose.holds($0, value) }) { return true }
            try doubts.zeros.noteMiss(of: value, and: whole)
            return false
        }
        let test = try sharedTest.content(onWorker: isWorker) { remembered ?? MembershipTest(whole.asList) }
        knownTest = test
        return try finds(value, by: test)
    }

    @inline(__always)
    private func finds(_ value: Value, by test: MembershipTest) throws -> Bool {
        if test.contains(value) { return true }
        try doubts.zeros.noteMiss(of: value, among: test.paddedWidths, finds: test.contains)
        return false
    }

    /// A member's name in an object, or a part of a text.
    private func holds(_ value: Value, within whole: Value) throws -> Bool {
        guard let name = value.spelling else { return false }
        guard let text = whole.spelling else { return whole.member(name) != nil }
        if whole.kind == .number || value.kind == .number {
            try doubts.digits?.raise(onWorker: isWorker) {
                Diagnostic(
                    "\(whole.described) is no list, so \(value.brief) is looked for among its characters", at: span,
                    hint: "a list goes in brackets: [4, 44]; on the command line, --argjson gives one")
            }
        }
        return text.normalized.firstOffset(of: name.normalized) != nil
    }

    private func noteWholeList(_ list: Value, in whole: Value) throws {
        guard doubts.wholeList?.isRaised == false, !whole.isEmptyContainer, !whole.containsElement(where: \.isList)
        else { return }
        try doubts.wholeList?.raise(onWorker: isWorker) {
            Diagnostic(
                "the list \(list.brief) is looked for as a whole, in a list that holds no lists", at: span,
                hint: "to test its elements, write any(list, this in […])",
                kind: item is PathNode ? .failure : .warning)
        }
    }
}
