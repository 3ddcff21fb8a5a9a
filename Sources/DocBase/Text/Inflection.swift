/// English plurals and letter cases of names.
package enum Inflection {
    private static let irregular: [(singular: String, plural: String)] = [
        ("person", "people"), ("child", "children"), ("movie", "movies"), ("cookie", "cookies"),
        ("status", "statuses"), ("series", "series"), ("species", "species"), ("news", "news"),
        ("hero", "heroes"), ("quiz", "quizzes"), ("shelf", "shelves"), ("leaf", "leaves"), ("cache", "caches"),
        ("analysis", "analyses"), ("diagnosis", "diagnoses"), ("thesis", "theses"),
    ]

    package static func plural(of word: String) -> String {
        let lower = word.lowercased()
        if let pair = irregular.first(where: { lower.hasSuffix($0.singular) }) {
            return String(word.dropLast(pair.singular.count - 1)) + pair.plural.dropFirst()
        }
        return regularPlural(of: word)
    }

    private static func regularPlural(of word: String) -> String {
        let lower = word.lowercased()
        if lower.hasSuffix("y"), let before = lower.dropLast().last, !"aeiou".contains(before) {
            return word.dropLast() + "ies"
        }
        return word + (["s", "x", "z", "ch", "sh"].contains { lower.hasSuffix($0) } ? "es" : "s")
    }

    /// Endings that some words change in the plural, and others do not.
    private static let foreignEndings: [(singular: String, plural: String)] = [
        ("is", "es"), ("fe", "ves"), ("f", "ves"), ("o", "oes"), ("man", "men"), ("um", "a"), ("on", "a"), ("us", "i"),
        ("ex", "ices"), ("ix", "ices"), ("a", "ae"),
    ]

    /// Every way in which people write a word's plural, the usual one first.
    package static func plurals(of word: String) -> [String] {
        let others = foreignEndings.filter { word.lowercased().hasSuffix($0.singular) }.map {
            word.dropLast($0.singular.count) + $0.plural
        }
        return [plural(of: word), regularPlural(of: word), word + "s"] + others.map { String($0) }
    }

    /// In lower case: what the last word of a name has in common with its singular, however that is formed.
    package static func sharedStem(of name: String) -> String {
        let word = words(in: name).last?.lowercased() ?? ""
        let ending = ["ople", "ices", "ves", "ies", "ren", "es", "en"].first { word.hasSuffix($0) }
        return String(word.dropLast(ending?.count ?? 1))
    }

    package static func singular(of word: String) -> String {
        let lower = word.lowercased()
        if let pair = irregular.first(where: { lower.hasSuffix($0.plural) }) {
            return String(word.dropLast(pair.plural.count - 1)) + pair.singular.dropFirst()
        }
        if lower.hasSuffix("ies"), lower.count > 4 { return word.dropLast(3) + "y" }
        if ["sses", "xes", "ches", "shes"].contains(where: { lower.hasSuffix($0) }) { return String(word.dropLast(2)) }
        let isPlural = lower.count > 1 && lower.hasSuffix("s") && !["ss", "us", "is"].contains { lower.hasSuffix($0) }
        return isPlural ? String(word.dropLast()) : word
    }

    /// Splits at separators and changes of case: `userID`, `user_id` and `User-Id` have the same two words.
    package static func words(in name: String) -> [String] {
        name.split { $0 == "_" || $0 == "-" || $0 == " " }.flatMap { part -> [String] in
            let letters = Array(part)
            var words = [""]
            for (index, letter) in letters.enumerated() {
                if index > 0, letter.isUppercase {
                    let rest = letters[(index + 1)...]
                    let startsWord = rest.first?.isLowercase == true && !rest.elementsEqual("s")
                    if !letters[index - 1].isUppercase || startsWord { words.append("") }
                }
                words[words.count - 1].append(letter)
            }
            return words
        }
    }

    package static func capitalized(_ word: String) -> String {
        word.prefix(1).uppercased() + word.dropFirst()
    }

    package static func camelCase(_ name: String) -> String {
        let words = words(in: name)
        guard let first = words.first else { return name }
        let isShouted = name == name.uppercased()
        return first.lowercased() + words.dropFirst().map { capitalized(isShouted ? $0.lowercased() : $0) }.joined()
    }

    package static func snakeCase(_ name: String) -> String {
        let words = words(in: name)
        return words.isEmpty ? name : words.map { $0.lowercased() }.joined(separator: "_")
    }
}
