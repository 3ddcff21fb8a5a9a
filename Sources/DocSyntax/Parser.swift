import DocBase
import DocCore

/// Turns a script into statements. This file has the cursor and the rules for where a statement ends;
/// the extensions beside it have the grammar.
package final class Parser {
    package static let tooDeep: String = "the statement nests more than \(Limits.statementNesting) levels deep"

    package let script: Script
    package private(set) var functions: [FunctionSignature]
    /// Whether a statement that starts with a stage may read `input`.
    let allowsPipedStart: Bool
    /// Only a line end parts this statement from a query. A stage here has most likely lost its indentation, and
    /// must not let that query, which may be a write, run without it.
    var followsOpenPipeline: Bool = false
    /// After a `run`, a function that is not known may have been defined by then.
    var hasRunScript: Bool = false
    /// Where the parenthesis after the latest `in` is, which may open a list.
    var listStart: Int?
    /// The function that is being defined.
    package var definition: (name: String, parameters: [String])?
    /// The calls that make sense only in `summarize` or `window`, until such a stage claims them.
    var unplacedCalls: [Expression] = []
    /// Whether a comma here ends a function's argument, so that no stage may take it for more of its own.
    var isInArgument: Bool = false
    /// Whether a bare name is a field, and not a collection.
    private(set) var namesAreFields: Bool = false

    /// Whether a text such as `package-lock.json` is a file's name, and has no other meaning.
    private var namesFile: (String) -> Bool = { _ in false }

    /// Set while the text is parsed for completion.
    package private(set) var notes: CursorNotes?
    /// Set while the text is parsed for colouring: where the words start that have been read as keywords.
    private var keywordStarts: Set<Int>?
    private var tokens: [Token]
    private var position: Int = 0
    private var brackets: Int = 0
    private var blocks: Int = 0
    private var depth: Int = 0
    private var statementIndent: Int = 0
    /// The last token asks for more, so a line break after it does not end the statement.
    private var continues: Bool = false
    private var isInterpolating: Bool = false
    /// The innermost statement has looked at the error that is on its way out.
    private var isAdvised: Bool = false

    private init(script: Script, functions: [FunctionSignature], tokens: [Token], allowsPipedStart: Bool = false) {
        self.allowsPipedStart = allowsPipedStart
        self.script = script
        self.functions = functions
        self.tokens = tokens
    }

    /// Throws `IncompleteInput` where another line could help, and otherwise a `Diagnostic`.
    /// Of functions with one name, the last counts.
    package static func parse(
        _ script: Script, functions: [FunctionSignature], allowsPipedStart: Bool = false, followsRun: Bool = false,
        namesFile: @escaping (String) -> Bool = { _ in false }
    ) throws -> [Statement] {
        let parser = Parser(
            script: script, functions: functions, tokens: try Lexer.tokens(of: script),
            allowsPipedStart: allowsPipedStart)
        (parser.hasRunScript, parser.namesFile) = (followsRun, namesFile)
        let statements = try parser.parseStatements()
        guard parser.tokens[parser.position].isEnd else { throw parser.failure("this `}` closes nothing") }
        return statements
    }

    /// What could stand where `CursorNotes.word` does, as far as the script parses.
    package static func notes(on script: Script, functions: [FunctionSignature], namesFile: @escaping (String) -> Bool)
        -> CursorNotes
    {
        let (notes, parser) = (
            CursorNotes(), try? Parser(script: script, functions: functions, tokens: Lexer.tokens(of: script))
        )
        parser?.notes = notes
        parser?.namesFile = namesFile
        _ = try? parser?.parseStatements()
        return notes
    }

    /// The offsets of the tokens that are keywords, as far as the tokens parse.
    static func keywordStarts(among tokens: [Token], of script: Script, functions: [FunctionSignature]) -> Set<Int> {
        let parser = Parser(script: script, functions: functions, tokens: tokens)
        (parser.keywordStarts, parser.hasRunScript) = ([], true)
        _ = try? parser.parseStatements()
        return parser.keywordStarts ?? []
    }

    package func declare(_ function: FunctionSignature) {
        functions.append(function)
    }

    /// Tries two readings from here. If the second succeeds the cursor is left after it, and otherwise the first
    /// alone counts.
    func either<First, Second>(_ first: () throws -> First, or second: () throws -> Second) throws -> (
        first: Result<First, Diagnostic>, second: Second?
    ) {
        let start = (position, continues, unplacedCalls.count)
        func rewind() {
            (position, continues) = (start.0, start.1)
            unplacedCalls.removeLast(unplacedCalls.count - start.2)
        }
        guard let other = try? second(), isAtEnd else {
            rewind()
            return (.success(try first()), nil)
        }
        let end = (position, continues, unplacedCalls)
        defer { (position, continues, unplacedCalls) = end }
        rewind()
        do {
            let usual = try first()
            guard isAtEnd else { throw expected("the end of the statement") }
            return (.success(usual), other)
        } catch {
            return (.failure(error as? Diagnostic ?? .syntax("the statement is not complete", at: currentSpan)), other)
        }
    }

    /// Tries a reading from here, and leaves the cursor where it was if that gives nil or fails.
    func attempt<Result>(_ parse: () throws -> Result?) -> Result? {
        let (start, earlierNotes) = ((position, continues, unplacedCalls), notes)
        notes = nil
        defer { notes = earlierNotes }
        if let result = try? parse() { return result }
        (position, continues, unplacedCalls) = start
        return nil
    }

    // MARK: The cursor

    /// The next token; `.end` where the statement stops at the end of a line.
    package var current: Token {
        let token = tokens[position]
        guard token.startsLine, brackets == 0, !continues, token.indent <= statementIndent, token.symbol != "|" else {
            return token
        }
        return Token(kind: .end, range: previousRange.upperBound..<previousRange.upperBound)
    }

    /// The token after the current one, on whatever line.
    package var following: Token { tokens[min(position + 1, tokens.count - 1)] }
    var currentSpan: ScriptSpan { span(current.range) }
    var previousSpan: ScriptSpan { span(previousRange) }
    private var previousRange: Range<Int> { position > 0 ? tokens[position - 1].range : 0..<0 }

    /// Nothing more belongs to the statement, or to the pipeline in brackets.
    var isAtEnd: Bool {
        switch current.kind {
        case .end, .symbol(";"), .symbol("}"), .symbol(")"), .symbol("]"): true
        default: false
        }
    }

    package func span(_ range: Range<Int>) -> ScriptSpan {
        ScriptSpan(script: script, range: range)
    }

    package func advance(continuing: Bool = false) {
        position = min(position + 1, tokens.count - 1)
        continues = continuing
    }

    func advanceOverKeyword(continuing: Bool = false) {
        keywordStarts?.insert(current.range.lowerBound)
        advance(continuing: continuing)
    }

    /// Takes the keyword or symbol if it is next. With `continuing`, what follows may be on the next line.
    package func take(_ spelling: String, continuing: Bool = false) -> Bool {
        offer(.keyword(spelling))
        guard current.spelling == spelling else { return false }
        advanceOverKeyword(continuing: continuing)
        return true
    }

    package func expect(_ spelling: String, continuing: Bool = false, hint: String? = nil) throws {
        guard take(spelling, continuing: continuing) else { throw expected("`\(spelling)`", hint: hint) }
    }

    func expectName(_ what: String) throws -> String {
        guard let name = current.name else { throw expected(what) }
        advance()
        return name
    }

    /// Offers that where the cursor is among the constants of a list that starts here.
    func offerInList(_ expectation: @autoclosure () -> CursorNotes.Expectation) {
        guard let notes, ["(", "["].contains(current.symbol) else { return }
        let next = tokens[(position + 1)...].first { token in
            if case .number = token.kind { false } else { token.symbol != "," && token.plainString == nil }
        }
        if next?.word == CursorNotes.word { notes.note(expectation()) }
    }

    /// Takes the longest run of tokens, with no space among them, that spells a file's name.
    func takeFileName() -> String? {
        guard current.isPartOfFileName, current.symbol == nil else { return nil }
        let run = tokens[(position + 1)...].prefix(40).prefix { !$0.followsSpace && $0.isPartOfFileName }
        for end in run.indices.reversed() where tokens[end].symbol == nil {
            let name = span(current.range.lowerBound..<tokens[end].range.upperBound).text
            guard namesFile(name) else { continue }
            position = end
            advance()
            return name
        }
        return nil
    }

    /// One of a few keywords.
    func expectChoice<Choice: RawRepresentable<String> & CaseIterable>(_ what: String) throws -> Choice {
        for choice in Choice.allCases { offer(.keyword(choice.rawValue)) }
        guard let choice = current.word.flatMap(Choice.init) else {
            throw expected(what, hint: "write " + Choice.allCases.map(\.rawValue).listed("or"))
        }
        advanceOverKeyword()
        return choice
    }

    func parseCommaSeparated<Item>(_ parseItem: () throws -> Item) rethrows -> [Item] {
        var items = [try parseItem()]
        while take(",", continuing: true) { items.append(try parseItem()) }
        return items
    }

    // MARK: Errors

    package func failure(_ message: String, hint: String? = nil) -> any Error {
        let diagnostic = Diagnostic.syntax(message, at: currentSpan, hint: hint)
        let couldGoOn = tokens[position].isEnd && !isInterpolating && (brackets > 0 || blocks > 0 || continues)
        return couldGoOn ? IncompleteInput(diagnostic: diagnostic) : diagnostic
    }

    func expected(_ what: String, hint: String? = nil) -> any Error {
        if case .fault(let diagnostic) = current.kind { return diagnostic }
        let found = current.isEnd ? "the statement ends" : "found `\(currentSpan.shownText.clipped(to: 30))`"
        return failure(
            "expected \(what), but \(found)", hint: SyntaxHints.hint(for: current, before: following) ?? hint)
    }

    // MARK: Nesting

    package func nested<Result>(_ parse: () throws -> Result) throws -> Result {
        depth += 1
        defer { depth -= 1 }
        guard depth <= Limits.statementNesting else { throw Diagnostic.syntax(Self.tooDeep, at: currentSpan) }
        return try parse()
    }

    package func reading<Result>(fields: Bool, _ parse: () throws -> Result) rethrows -> Result {
        let earlier = namesAreFields
        namesAreFields = fields
        defer { namesAreFields = earlier }
        return try parse()
    }

    /// Parses from the current opening bracket through its closing one.
    func bracketed<Result>(until closer: String, _ parse: () throws -> Result) throws -> Result {
        let opener = currentSpan
        return try nested {
            advance()
            brackets += 1
            let wasInArgument = isInArgument
            isInArgument = false
            defer { (brackets, isInArgument) = (brackets - 1, wasInArgument) }
            let result = try parse()
            guard current.symbol == closer else {
                let place = opener.excerpt
                throw expected(
                    "`\(closer)`",
                    hint: hintAfterExpression()
                        ?? "the `\(opener.text)` at line \(place.line), column \(place.column) is still open")
            }
            advance()
            return result
        }
    }

    /// Parses the tokens of a `\(…)`.
    func interpolating<Result>(_ inner: [Token], _ parse: () throws -> Result) throws -> Result {
        let saved = (tokens, position, brackets, isInterpolating)
        (tokens, position, brackets, isInterpolating) = (inner, 0, 1, true)
        defer { (tokens, position, brackets, isInterpolating) = saved }
        let result = try nested(parse)
        guard current.isEnd else { throw expected("`)`") }
        return result
    }

    // MARK: Statements and blocks

    private func parseStatements() throws -> [Statement] {
        var statements: [Statement] = []
        while true {
            continues = true
            while take(";", continuing: true) {}
            if current.isEnd || current.symbol == "}" { return statements }
            statementIndent = current.indent
            let start = position
            followsOpenPipeline = start > 0 && tokens[start - 1].symbol != ";" && statements.last?.endsInQuery == true
            do {
                statements.append(try parseStatement())
                try requireNoUnplacedCall()
                let endsWithBlock =
                    tokens[position - 1].symbol == "}" && !statements[statements.count - 1].children.isEmpty
                guard
                    current.isEnd || current.symbol == ";" || current.symbol == "}"
                        || (endsWithBlock && current.startsLine)
                else { throw expected("the end of the statement", hint: hintAfterExpression()) }
            } catch let diagnostic as Diagnostic {
                throw isAdvised ? diagnostic : advising(diagnostic, onStatementAt: start)
            }
        }
    }

    /// Replaces the hint where the statement as a whole shows a better one.
    private func advising(_ diagnostic: Diagnostic, onStatementAt start: Int) -> Diagnostic {
        isAdvised = true
        if case .fault = tokens[position].kind { return diagnostic }
        var diagnostic = diagnostic
        let (read, offset) = (tokens[start...position], diagnostic.span?.range.lowerBound ?? 0)
        let line =
            [tokens[start]]
            + tokens[(start + 1)...].prefix(200).prefix { !$0.startsLine && !$0.isEnd && $0.symbol != ";" }
        if let (language, hint) = SyntaxHints.translation(of: line, in: script) {
            diagnostic.hints = [hint]
            diagnostic.message = "this looks like \(language), which docshell does not read"
        } else if tokens[position].symbol == "-", let hint = diagnostic.span.flatMap(SyntaxHints.hint(forHyphenAt:)) {
            diagnostic.hints = [hint]
        } else if let hint = SyntaxHints.hint(forLines: read, failingAt: offset) {
            diagnostic.hints = [hint]
        } else if offset == tokens[position].range.lowerBound,
            let hint = SyntaxHints.hint(after: read.dropLast(), at: tokens[position])
        {
            diagnostic.hints = [hint]
        }
        return diagnostic
    }

    func parseBlock() throws -> [Statement] {
        guard current.symbol == "{" else { throw expected("`{`", hint: hintAfterExpression()) }
        let indent = statementIndent
        blocks += 1
        defer { (blocks, statementIndent) = (blocks - 1, indent) }
        return try nested {
            advance()
            let statements = try parseStatements()
            try expect("}")
            return statements
        }
    }

    /// A block, and a hash of its tokens that layout and comments do not affect.
    func parseFingerprintedBlock() throws -> (body: [Statement], fingerprint: String) {
        let start = position
        let body = try parseBlock()
        let words = tokens[start..<position].filter { $0.symbol != ";" && $0.symbol != "|" }.map { span($0.range).text }
        return (body, String(Bytes(words.joined(separator: " ")).stableHash, radix: 16))
    }

    private func hintAfterExpression() -> String? {
        guard let word = current.word else { return nil }
        if word == "else" { return "`else` follows `}` on the same line" }
        return StageDeclaration.named(word) == nil ? nil : "a pipeline goes in parentheses here: (users \(word) …)"
    }
}
extension Statement {
    fileprivate var endsInQuery: Bool {
        switch expressions.last?.kind {
        case .pipeline, .collection, .from, .path, .variable: children.isEmpty
        default: false
        }
    }
}
